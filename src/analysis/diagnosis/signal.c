#include "analysis/diagnosis/signal.h"

#include "analysis/statistics.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* Work this many polling intervals long has almost surely had a reading inside it. */
enum { SURELY_POLLED = 5 };

static void add_step(struct kj_signal *signal, double time_s, double value)
{
    if (signal->count && signal->steps[signal->count - 1].time_s >= time_s)
        time_s = signal->steps[--signal->count].time_s;
    double before = signal->count ? signal->steps[signal->count - 1].value : NAN;
    if (value != before && !(isnan(value) && isnan(before)))
        *KJ_APPEND(signal->steps, signal->count) = (struct kj_reading){time_s, value};
}

static double median_spacing_s(const struct kj_series *series, bool at_changes)
{
    enum { ENOUGH = 1001 };
    double spacings[ENOUGH];
    size_t count = 0;
    for (size_t i = 1; i < series->reading_count && count < ENOUGH; i++) {
        const struct kj_reading *now = &series->readings[i], *before = now - 1;
        if (now->time_s > before->time_s && (!at_changes || now->value != before->value))
            spacings[count++] = now->time_s - before->time_s;
    }
    return kj_median(spacings, count);
}

double kj_polling_interval_s(const struct kj_series *series)
{
    const double usual_s = 0.02;
    double spacing_s = median_spacing_s(series, true);
    return isnan(spacing_s) ? usual_s : spacing_s;
}

/* How far from a reading its value is trusted. */
static double reach_s(const struct kj_series *series)
{
    enum kj_quantity quantity = series->info.quantity;
    bool is_setting = quantity == KJ_CLOCK_LIMIT || quantity == KJ_CLOCK_MAXIMUM ||
                      quantity == KJ_POWER_LIMIT || quantity == KJ_POWER_DEFAULT;
    return is_setting ? INFINITY : fmax(1, 2 * median_spacing_s(series, false));
}

struct builder {
    struct kj_signal signal;
    struct kj_reading last;
    double reach_s;
};

static struct builder start_building(const struct kj_series *series)
{
    return (struct builder){.last = {NAN, NAN}, .reach_s = reach_s(series)};
}

static void add_reading(struct builder *builder, struct kj_reading reading)
{
    if (isnan(reading.value))
        return;
    if (reading.time_s - builder->last.time_s <= 2 * builder->reach_s) {
        add_step(&builder->signal, (builder->last.time_s + reading.time_s) / 2, reading.value);
    } else {
        if (builder->signal.count)
            add_step(&builder->signal, builder->last.time_s + builder->reach_s, NAN);
        add_step(&builder->signal, reading.time_s - builder->reach_s, reading.value);
    }
    builder->last = reading;
}

static struct kj_signal finish(struct builder *builder)
{
    if (builder->signal.count && isfinite(builder->reach_s))
        add_step(&builder->signal, builder->last.time_s + builder->reach_s, NAN);
    return builder->signal;
}

static struct kj_signal rate_of(const struct kj_series *series)
{
    struct kj_signal signal = {0};
    for (size_t i = 1; i < series->reading_count; i++) {
        const struct kj_reading *now = &series->readings[i], *before = now - 1;
        if (now->time_s <= before->time_s)
            continue;
        double rate = (now->value - before->value) / (now->time_s - before->time_s);
        add_step(&signal, before->time_s, rate >= 0 ? rate : NAN);
        add_step(&signal, now->time_s, NAN);
    }
    return signal;
}

struct kj_signal kj_signal_of(const struct kj_series *series)
{
    if (series->info.sampling == KJ_COUNTER)
        return rate_of(series);
    struct builder builder = start_building(series);
    for (size_t i = 0; i < series->reading_count; i++)
        add_reading(&builder, series->readings[i]);
    return finish(&builder);
}

/* A reading near either end of the work may have been taken just outside it. */
static bool is_inside(const struct kj_ranges *work, double time_s)
{
    const double margin_s = 150e-6;
    return kj_ranges_overlap_s(work, time_s - margin_s, time_s + margin_s) > 1.9 * margin_s;
}

/* Whether a run of equal readings holds for all the work within it. */
static bool spans_work(const struct kj_reading *first, const struct kj_reading *last,
                       const struct kj_ranges *work, double interval_s, double ceiling)
{
    if (first->value >= ceiling && first->time_s <= work->items[0].from_s &&
        last->time_s >= work->items[work->count - 1].to_s)
        return true;
    return kj_ranges_overlap_s(work, first->time_s, last->time_s) >= SURELY_POLLED * interval_s;
}

struct kj_signal kj_signal_at_work(const struct kj_series *series, const struct kj_ranges *work,
                                   double ceiling)
{
    struct builder builder = start_building(series);
    double interval_s = kj_polling_interval_s(series);
    for (size_t first = 0, last = 0; work->count && first < series->reading_count; first = ++last) {
        const struct kj_reading *readings = series->readings;
        while (last + 1 < series->reading_count && readings[last + 1].value == readings[last].value)
            last++;
        bool asleep = series->info.quantity != KJ_THROTTLE && readings[first].value <= 0;
        bool whole = spans_work(&readings[first], &readings[last], work, interval_s, ceiling);
        for (size_t i = first; !asleep && i <= last; i++)
            if (whole || is_inside(work, readings[i].time_s))
                add_reading(&builder, readings[i]);
    }
    return finish(&builder);
}

void kj_signal_join(struct kj_signal *signal, struct kj_signal other,
                    double (*combine)(double, double))
{
    struct kj_signal joined = {0};
    double own = NAN, others = NAN;
    for (size_t i = 0, j = 0; i < signal->count || j < other.count;) {
        bool own_is_next = j == other.count ||
                           (i < signal->count && signal->steps[i].time_s <= other.steps[j].time_s);
        struct kj_reading step = own_is_next ? signal->steps[i++] : other.steps[j++];
        *(own_is_next ? &own : &others) = step.value;
        add_step(&joined, step.time_s,
                 isnan(own) || isnan(others) ? fmax(own, others) : combine(own, others));
    }
    free(signal->steps);
    free(other.steps);
    *signal = joined;
}

static size_t steps_until(const struct kj_signal *signal, double time_s)
{
    size_t low = 0, high = signal->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        bool begun = signal->steps[middle].time_s <= time_s;
        low = begun ? middle + 1 : low;
        high = begun ? high : middle;
    }
    return low;
}

double kj_signal_at(const struct kj_signal *signal, double time_s)
{
    size_t begun = steps_until(signal, time_s);
    return begun ? signal->steps[begun - 1].value : NAN;
}

struct kj_signal_summary kj_signal_over(const struct kj_signal *signal, double from_s, double to_s)
{
    size_t next = steps_until(signal, from_s);
    double value = next ? signal->steps[next - 1].value : NAN;
    struct kj_signal_summary summary = {value, value, value, isnan(value) ? NAN : value != 0};
    double area = 0, known_s = 0, nonzero_s = 0;
    while (from_s < to_s) {
        double until_s = next < signal->count ? fmin(to_s, signal->steps[next].time_s) : to_s;
        if (!isnan(value)) {
            area += value * (until_s - from_s);
            known_s += until_s - from_s;
            nonzero_s += value != 0 ? until_s - from_s : 0;
            summary.lowest = fmin(summary.lowest, value);
            summary.highest = fmax(summary.highest, value);
        }
        from_s = until_s;
        value = next < signal->count ? signal->steps[next++].value : NAN;
    }
    if (known_s > 0) {
        summary.mean = summary.lowest == summary.highest ? summary.lowest : area / known_s;
        summary.nonzero_share = nonzero_s / known_s;
    }
    return summary;
}
