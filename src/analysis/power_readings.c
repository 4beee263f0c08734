/* A sensor that is read faster than it renews its value gives stale readings, which would pass
 * for a delay that comes and goes. The fit gets only the fresh ones. */
#include "analysis/ledger.h"
#include "analysis/statistics.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

static bool is_repeat(const struct kj_step *step, const struct kj_sensor_info *sensor)
{
    return sensor->sampling == KJ_COUNTER
               ? step->to_w == 0
               : !kj_reads_intervals(sensor) && step->to_w == step->from_w;
}

static size_t count_distinct(double *values, size_t count)
{
    kj_sort_values(values, count);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        distinct += i == 0 || values[i] != values[i - 1];
    return distinct;
}

/* The usual time between changes, or 0 if the changes are the load's and not the sensor's. A power
 * sensor renews on a regular clock, and is noisy unless its steps are coarse; a counter moves
 * whenever it is renewed. */
static double observed_period_s(const struct kj_ledger *ledger, const struct kj_sensor_info *sensor)
{
    enum { ENOUGH = 2000, FEWEST_LEVELS = 16 };
    double intervals[ENOUGH], levels[ENOUGH], changed_s = NAN, sum_s = 0;
    size_t count = 0, regular = 0;
    for (size_t i = 0; i < ledger->step_count && count < ENOUGH; i++) {
        const struct kj_step *step = &ledger->steps[i];
        if (step->unknown || is_repeat(step, sensor))
            continue;
        if (!isnan(changed_s)) {
            levels[count] = step->to_w;
            intervals[count++] = step->to_s - changed_s;
        }
        changed_s = step->to_s;
    }
    double period_s = kj_median(intervals, count);
    if (sensor->sampling == KJ_COUNTER) {
        for (; regular < count && intervals[regular] <= 2.5 * period_s; regular++)
            sum_s += intervals[regular];
        return regular >= FEWEST_LEVELS ? sum_s / (double)regular : 0;
    }
    for (size_t i = 0; i < count; i++)
        regular += fabs(remainder(intervals[i], period_s)) <= ledger->spacing_s + period_s / 10;
    bool noisy = count_distinct(levels, count) >= FEWEST_LEVELS;
    bool clockwork =
        count >= 2 * FEWEST_LEVELS && regular == count && period_s > 5 * ledger->spacing_s;
    return clockwork || (noisy && regular >= count * 4 / 5) ? period_s : 0;
}

/* For how long an unchanged value is taken for a stale one. */
static double staleness_s(const struct kj_ledger *ledger, const struct kj_sensor_info *sensor,
                          double period_s)
{
    bool always_draws = sensor->scope == KJ_SCOPE_SYSTEM || sensor->scope == KJ_SCOPE_PACKAGE ||
                        sensor->scope == KJ_SCOPE_BOARD;
    if (sensor->sampling == KJ_COUNTER && always_draws)
        return INFINITY;
    return period_s > 1.2 * ledger->spacing_s ? period_s + 1.5 * ledger->spacing_s : 0;
}

struct kj_power_reading *kj_power_readings(const struct kj_ledger *ledger,
                                           const struct kj_sensor_info *sensor, size_t *count)
{
    bool intervals = kj_reads_intervals(sensor), counter = sensor->sampling == KJ_COUNTER;
    double period_s = sensor->period_s;
    if (!(period_s > 0) || counter)
        period_s = fmax(period_s, observed_period_s(ledger, sensor));
    double stale_s = staleness_s(ledger, sensor, period_s);
    /* Such a counter moved at some time since it was last read, and the middle is the best guess.
     */
    bool outpaced = counter && period_s > 1.2 * ledger->spacing_s;
    struct kj_power_reading *readings = KJ_NEW(struct kj_power_reading, ledger->step_count + 1);
    double fresh_s = NAN;
    *count = 0;
    for (size_t i = 0; i < ledger->step_count; i++) {
        const struct kj_step *step = &ledger->steps[i];
        if (step->unknown) {
            fresh_s = NAN;
            continue;
        }
        double time_s = outpaced ? (step->from_s + step->to_s) / 2 : step->to_s;
        if (isnan(fresh_s) && outpaced) {
            fresh_s = is_repeat(step, sensor) ? NAN : time_s;
            continue;
        }
        if (isnan(fresh_s)) {
            fresh_s = step->from_s;
            if (!intervals)
                readings[(*count)++] = (struct kj_power_reading){fresh_s, step->from_w, 0};
        }
        double span_s = time_s - fresh_s;
        if (span_s < stale_s && is_repeat(step, sensor))
            continue;
        readings[(*count)++] =
            intervals ? (struct kj_power_reading){time_s, kj_step_energy(step) / span_s, span_s}
                      : (struct kj_power_reading){time_s, step->to_w, 0};
        fresh_s = time_s;
    }
    return readings;
}
