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

/* Real sensors are noisy and renew on a regular clock. Changes that show neither are the load's. */
static double observed_period_s(const struct kj_ledger *ledger, const struct kj_sensor_info *sensor)
{
    enum { ENOUGH = 2000, FEWEST_LEVELS = 16 };
    double intervals[ENOUGH], levels[ENOUGH], changed_s = NAN;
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
    for (size_t i = 0; i < count; i++)
        regular += fabs(remainder(intervals[i], period_s)) <= ledger->spacing_s + period_s / 10;
    return count_distinct(levels, count) >= FEWEST_LEVELS && regular >= count * 4 / 5 ? period_s
                                                                                      : 0;
}

struct kj_power_reading *kj_power_readings(const struct kj_ledger *ledger,
                                           const struct kj_sensor_info *sensor, size_t *count)
{
    double period_s = sensor->period_s > 0 ? sensor->period_s : observed_period_s(ledger, sensor);
    double stale_s = period_s > 1.2 * ledger->spacing_s ? period_s + 1.5 * ledger->spacing_s : 0;
    bool intervals = kj_reads_intervals(sensor);
    struct kj_power_reading *readings = KJ_NEW(struct kj_power_reading, ledger->step_count + 1);
    double fresh_s = NAN;
    *count = 0;
    for (size_t i = 0; i < ledger->step_count; i++) {
        const struct kj_step *step = &ledger->steps[i];
        if (step->unknown) {
            fresh_s = NAN;
            continue;
        }
        if (isnan(fresh_s)) {
            fresh_s = step->from_s;
            if (!intervals)
                readings[(*count)++] = (struct kj_power_reading){fresh_s, step->from_w, 0};
        }
        double span_s = step->to_s - fresh_s;
        if (span_s < stale_s && is_repeat(step, sensor))
            continue;
        readings[(*count)++] =
            intervals ? (struct kj_power_reading){step->to_s, kj_step_energy(step) / span_s, span_s}
                      : (struct kj_power_reading){step->to_s, step->to_w, 0};
        fresh_s = step->to_s;
    }
    return readings;
}
