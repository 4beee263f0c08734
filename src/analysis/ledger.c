#include "analysis/ledger.h"

#include "analysis/statistics.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

enum { ENOUGH = 1001 };

static double usual_spacing_s(const struct kj_series *series)
{
    double spacings[ENOUGH];
    size_t count = 0, stride = series->reading_count / ENOUGH + 1;
    for (size_t i = 1; i < series->reading_count; i += stride) {
        double spacing_s = series->readings[i].time_s - series->readings[i - 1].time_s;
        if (spacing_s > 0)
            spacings[count++] = spacing_s;
    }
    return count ? kj_median(spacings, count) : series->info.period_s;
}

/* The highest power that holds for several readings and, unlike a stuck code, varies meanwhile. */
static double sustained_w(const struct kj_series *series)
{
    enum { SEVERAL = 5 };
    double highest_w = NAN;
    for (size_t i = 0; series->info.quantity == KJ_POWER && i + SEVERAL <= series->reading_count;
         i += SEVERAL) {
        const struct kj_reading *block = series->readings + i;
        if (block->value <= highest_w)
            continue;
        double low_w = block->value, high_w = low_w;
        for (size_t j = 1; j < SEVERAL; j++) {
            low_w = fmin(low_w, block[j].value);
            high_w = fmax(high_w, block[j].value);
        }
        if (low_w < high_w && high_w < 2 * low_w)
            highest_w = fmax(highest_w, low_w);
    }
    return highest_w;
}

static double usual_high_w(const struct kj_series *series)
{
    double watts[ENOUGH];
    size_t count = 0, stride = series->reading_count / ENOUGH + 1;
    for (size_t i = 1; i < series->reading_count; i += stride) {
        struct kj_reading before = series->readings[i - 1], reading = series->readings[i];
        double drawn = reading.value - (series->info.sampling == KJ_COUNTER ? before.value : 0);
        if (series->info.quantity == KJ_ENERGY)
            drawn /= reading.time_s - before.time_s;
        if (drawn > 0 && isfinite(drawn) &&
            (before.value > 0 || series->info.sampling != KJ_COUNTER))
            watts[count++] = drawn;
    }
    kj_sort_values(watts, count);
    return count > 4 ? fmax(watts[(count - 1) * 9 / 10], sustained_w(series)) : NAN;
}

/* A log that slows down, or has rows only at changes, has long steps side by side; a hole is one
 * long step among short ones. */
static double nearby_spacing_s(const struct kj_series *series, size_t at)
{
    const double slowest_s = 60;
    double spacing_s = 0;
    for (size_t i = at > 2 ? at - 2 : 1; i <= at + 2 && i < series->reading_count; i++) {
        double own_s = series->readings[i].time_s - series->readings[i - 1].time_s;
        if (i != at && own_s > spacing_s && own_s <= slowest_s)
            spacing_s = own_s;
    }
    return spacing_s;
}

/* The first step that ends after the time, or step_count. */
static size_t step_after(const struct kj_ledger *ledger, double time_s)
{
    size_t low = 0, high = ledger->step_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ledger->steps[middle].to_s <= time_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A step takes the cause of the last gap that touches it. Gaps may overlap, so each marked step
 * points past the stretch that is done. */
static void mark_gaps(struct kj_ledger *ledger, const struct kj_recording *recording,
                      uint32_t series)
{
    size_t *done_until = KJ_NEW(size_t, ledger->step_count);
    for (size_t number = recording->gap_count; number > 0; number--) {
        const struct kj_gap *gap = &recording->gaps[number - 1];
        if (gap->series != series && gap->series != KJ_NONE)
            continue;
        size_t first = step_after(ledger, gap->from_s), end = first;
        for (; end < ledger->step_count && ledger->steps[end].from_s < gap->to_s;
             end = done_until[end]) {
            if (!done_until[end]) {
                ledger->steps[end].unknown = gap->cause;
                done_until[end] = end + 1;
            }
        }
        for (size_t i = first, next; i < end; i = next) {
            next = done_until[i];
            done_until[i] = end;
        }
    }
    free(done_until);
}

void kj_ledger_build(struct kj_ledger *ledger, const struct kj_recording *recording, uint32_t index)
{
    const struct kj_series *series = &recording->series[index];
    *ledger = (struct kj_ledger){.steps = KJ_NEW(struct kj_step, series->reading_count),
                                 .before_j = KJ_NEW(double, series->reading_count + 1),
                                 .spacing_s = usual_spacing_s(series)};
    struct kj_integrator integrator = kj_integrator_for(&series->info, ledger->spacing_s);
    double longest_s = integrator.longest_s;
    integrator.usual_w = usual_high_w(series);
    for (size_t i = 0; i < series->reading_count; i++) {
        integrator.longest_s = longest_s;
        if (i && series->readings[i].time_s - series->readings[i - 1].time_s > longest_s)
            integrator.longest_s = fmax(longest_s, 10 * nearby_spacing_s(series, i));
        double before = integrator.last.value;
        ledger->step_count +=
            kj_integrate(&integrator, series->readings[i], &ledger->steps[ledger->step_count]);
        ledger->moved |= !isnan(before) && integrator.last.value != before;
    }
    ledger->missing = integrator.missing;
    ledger->rejected = integrator.rejected;
    mark_gaps(ledger, recording, index);
    for (size_t i = 0; i < ledger->step_count; i++) {
        const struct kj_step *step = &ledger->steps[i];
        ledger->before_j[i + 1] = ledger->before_j[i] + (step->unknown ? 0 : kj_step_energy(step));
    }
}

void kj_ledger_free(struct kj_ledger *ledger)
{
    free(ledger->steps);
    free(ledger->before_j);
}

struct kj_time_range kj_ledger_extent(const struct kj_ledger *ledger)
{
    if (!ledger->step_count)
        return (struct kj_time_range){NAN, NAN};
    return (struct kj_time_range){ledger->steps[0].from_s,
                                  ledger->steps[ledger->step_count - 1].to_s};
}

static double energy_until(const struct kj_ledger *ledger, double time_s)
{
    size_t i = step_after(ledger, time_s);
    if (i == ledger->step_count || ledger->steps[i].unknown || time_s <= ledger->steps[i].from_s)
        return ledger->before_j[i];
    return ledger->before_j[i] + kj_step_energy_until(&ledger->steps[i], time_s);
}

double kj_ledger_energy(const struct kj_ledger *ledger, double from_s, double to_s)
{
    return energy_until(ledger, to_s) - energy_until(ledger, from_s);
}

void kj_ledger_add_unknown(const struct kj_ledger *ledger, struct kj_time_range window,
                           struct kj_ranges *unknown)
{
    double known_until_s = window.from_s;
    for (size_t i = step_after(ledger, window.from_s);
         i < ledger->step_count && ledger->steps[i].from_s < window.to_s; i++) {
        if (ledger->steps[i].unknown)
            continue;
        kj_ranges_add(unknown, known_until_s, ledger->steps[i].from_s);
        known_until_s = ledger->steps[i].to_s;
    }
    kj_ranges_add(unknown, known_until_s, window.to_s);
}
