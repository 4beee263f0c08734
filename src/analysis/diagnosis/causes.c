/* Looks at a chip at many moments of its work, names what held its clock at each, and reports the
 * causes that come up often. Comparisons with an unknown value are false, so no rule fires on
 * evidence that is missing. */
#include "analysis/diagnosis/diagnosis.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOMENTS = 4000 };

static const double LEAST_WORK_S = 0.05, LEAST_WORK_WITHOUT_KERNELS_S = 0.5;
static const double LEAST_REPORTED_SHARE = 0.1, LEAST_REASONED_SHARE = 0.25;
/* Governors judge the load over spans of tens of milliseconds. */
static const double GOVERNOR_S = 0.1;
/* Where GPUs and CPU packages commonly start to slow down. */
static const double HOT_GPU_C = 85, HOT_PACKAGE_C = 95;

struct inquiry {
    const struct kj_result *result;
    const struct kj_package *package;
    const struct kj_chip_history *chip;
    struct kj_ranges work;
    double floor_hz; /* the lowest clock that it had while awake */
};

struct moment {
    double seen[KJ_EVIDENCES];
    unsigned reasons;
    bool gives_reasons, hot;
};

/* Of one socket, as its limit is. */
static double host_power_w(const struct kj_result *result, enum kj_scope scope, double time_s)
{
    double highest_w = NAN;
    for (size_t i = 0; i < result->sensor_count; i++)
        if (result->uses[i].readable && result->uses[i].info->scope == scope)
            highest_w = fmax(highest_w, kj_mean_power_w(&result->sensors[i], time_s - GOVERNOR_S,
                                                        time_s + GOVERNOR_S));
    return highest_w;
}

static double own_power_w(const struct inquiry *inquiry, double time_s)
{
    const struct kj_chip_history *chip = inquiry->chip;
    double sum_w = chip->sensor_count ? 0 : NAN;
    for (size_t i = 0; i < chip->sensor_count; i++)
        sum_w += kj_mean_power_w(&inquiry->result->sensors[chip->sensors[i]], time_s - GOVERNOR_S,
                                 time_s + GOVERNOR_S);
    return sum_w;
}

static unsigned reasons_at(const struct kj_signal *throttle, double time_s)
{
    return kj_throttle_bits(kj_signal_at(throttle, time_s));
}

static void look_at_package(const struct inquiry *inquiry, double time_s, struct moment *moment)
{
    const struct kj_package *package = inquiry->package;
    double *seen = moment->seen, package_c = kj_signal_at(&package->temperature, time_s);
    seen[KJ_SEEN_POWER_W] = host_power_w(inquiry->result, KJ_SCOPE_PACKAGE, time_s);
    seen[KJ_SEEN_POWER_LIMIT_W] = kj_signal_at(&package->limit, time_s);
    seen[KJ_SEEN_TEMPERATURE_C] = fmax(seen[KJ_SEEN_TEMPERATURE_C], package_c);
    moment->hot = (moment->hot && !inquiry->chip->is_cpu) || package_c >= HOT_PACKAGE_C ||
                  reasons_at(&package->throttle, time_s) & KJ_THROTTLE_HEAT;
    if (inquiry->chip->is_cpu)
        return;
    seen[KJ_SEEN_CPU_W] = host_power_w(inquiry->result, KJ_SCOPE_CPU, time_s);
    seen[KJ_SEEN_CPU_LOAD] =
        kj_signal_over(&package->cpu_load, time_s - GOVERNOR_S, time_s + GOVERNOR_S).mean;
}

static double duty_at(const struct inquiry *inquiry, double time_s)
{
    const struct kj_chip_history *chip = inquiry->chip;
    const struct kj_ranges *work = &inquiry->work;
    if (chip->device == KJ_NONE && chip->signals[KJ_LOAD].count)
        return kj_signal_at(&chip->signals[KJ_LOAD], time_s);
    double reach_s = chip->device == KJ_NONE ? 5 * chip->interval_s : 2 * GOVERNOR_S;
    double from_s = fmax(work->items[0].from_s, time_s - reach_s);
    double to_s = fmin(work->items[work->count - 1].to_s, time_s + reach_s);
    return kj_ranges_overlap_s(work, from_s, to_s) / (to_s - from_s);
}

static struct moment look_at(const struct inquiry *inquiry, struct kj_time_range burst,
                             double time_s)
{
    const struct kj_chip_history *chip = inquiry->chip;
    const struct kj_signal *signals = chip->signals;
    struct moment moment = {
        .seen = {[KJ_SEEN_CLOCK_HZ] = kj_signal_at(&chip->clock, time_s),
                 [KJ_SEEN_REQUESTED_HZ] = kj_signal_at(&chip->requested, time_s),
                 [KJ_SEEN_CLOCK_LIMIT_HZ] = kj_signal_at(&signals[KJ_CLOCK_LIMIT], time_s),
                 [KJ_SEEN_POWER_W] = own_power_w(inquiry, time_s),
                 [KJ_SEEN_POWER_LIMIT_W] = kj_signal_at(&signals[KJ_POWER_LIMIT], time_s),
                 [KJ_SEEN_DEFAULT_LIMIT_W] = kj_signal_at(&signals[KJ_POWER_DEFAULT], time_s),
                 [KJ_SEEN_CPU_W] = NAN,
                 [KJ_SEEN_CPU_LOAD] = NAN,
                 [KJ_SEEN_TEMPERATURE_C] = kj_signal_at(&signals[KJ_TEMPERATURE], time_s),
                 [KJ_SEEN_DUTY] = duty_at(inquiry, time_s),
                 [KJ_SEEN_BURST_S] = chip->device == KJ_NONE ? NAN : burst.to_s - burst.from_s},
        .reasons = reasons_at(&chip->throttle, time_s),
        .gives_reasons = chip->throttle.count > 0};
    moment.hot = moment.seen[KJ_SEEN_TEMPERATURE_C] >= HOT_GPU_C;
    if (chip->integrated || chip->is_cpu)
        look_at_package(inquiry, time_s, &moment);
    return moment;
}

static bool is_cpu_greedy(const double *seen)
{
    if (isnan(seen[KJ_SEEN_CPU_W] / seen[KJ_SEEN_POWER_W]))
        return seen[KJ_SEEN_CPU_LOAD] >= 0.5;
    return seen[KJ_SEEN_CPU_W] >= 0.4 * seen[KJ_SEEN_POWER_W];
}

static enum kj_cause power_cause(const double *seen)
{
    if (seen[KJ_SEEN_POWER_LIMIT_W] < 0.98 * seen[KJ_SEEN_DEFAULT_LIMIT_W])
        return KJ_CAUSE_LOWERED_POWER_LIMIT;
    return is_cpu_greedy(seen) ? KJ_CAUSE_CPU_BUDGET : KJ_CAUSE_POWER_CAP;
}

static enum kj_cause reported_cause(const struct kj_chip_history *chip, const struct moment *moment)
{
    const double *seen = moment->seen;
    /* A reason that costs no speed is not worth a word. The highest clock seen may itself be a
     * throttled one, though. */
    if (chip->signals[KJ_CLOCK_MAXIMUM].count && seen[KJ_SEEN_CLOCK_HZ] >= 0.99 * chip->top_hz)
        return KJ_NO_CAUSE;
    /* Some cards name the power cap while they idle. */
    bool idling =
        chip->device == KJ_NONE && seen[KJ_SEEN_POWER_W] < 0.5 * seen[KJ_SEEN_POWER_LIMIT_W];
    if (moment->reasons & KJ_THROTTLE_HEAT)
        return KJ_CAUSE_HEAT;
    if (moment->reasons & KJ_THROTTLE_POWER && !idling)
        return power_cause(seen);
    if (moment->reasons & KJ_THROTTLE_CURRENT)
        return KJ_CAUSE_CURRENT;
    if (moment->reasons & KJ_THROTTLE_SETTING)
        return KJ_CAUSE_CLOCK_LIMIT;
    return moment->reasons & KJ_THROTTLE_OTHER ? KJ_CAUSE_REFUSED : KJ_NO_CAUSE;
}

/* What kept the hardware from giving more, where its driver does not say. */
static enum kj_cause hidden_limit(const struct moment *moment, bool refused)
{
    const double *seen = moment->seen;
    double used = seen[KJ_SEEN_POWER_W] / seen[KJ_SEEN_POWER_LIMIT_W];
    if (used >= 0.92)
        return power_cause(seen);
    if (moment->hot)
        return KJ_CAUSE_HEAT;
    return refused && is_cpu_greedy(seen) && !(used < 0.75) ? KJ_CAUSE_CPU_BUDGET : KJ_NO_CAUSE;
}

/* Why the driver asked for no more. */
static enum kj_cause modest_request(const struct inquiry *inquiry, const double *seen)
{
    double clock_hz = seen[KJ_SEEN_CLOCK_HZ];
    bool knows_request = !isnan(seen[KJ_SEEN_REQUESTED_HZ]);
    /* Many cards never reach the maximum that they state. */
    if (!knows_request && clock_hz >= 0.7 * inquiry->chip->top_hz)
        return KJ_NO_CAUSE;
    bool has_kernels = inquiry->chip->device != KJ_NONE;
    bool knows_work = has_kernels || inquiry->chip->signals[KJ_LOAD].count;
    if (!knows_work && clock_hz <= 1.2 * inquiry->floor_hz)
        return KJ_NO_CAUSE;
    /* A log of a light load at a low clock is most often a desktop saving power, as it should. */
    if (seen[KJ_SEEN_DUTY] < 0.8 && !(seen[KJ_SEEN_BURST_S] > 2 * GOVERNOR_S))
        return has_kernels || knows_request ? KJ_CAUSE_SHORT_BURSTS : KJ_NO_CAUSE;
    if (!knows_work)
        return KJ_NO_CAUSE;
    if (seen[KJ_SEEN_BURST_S] < GOVERNOR_S && inquiry->work.count == 1)
        return KJ_CAUSE_SHORT_BURSTS;
    return knows_request ? KJ_CAUSE_GOVERNOR : KJ_CAUSE_LOW_CLOCK;
}

static enum kj_cause reasoned_cause(const struct inquiry *inquiry, const struct moment *moment)
{
    const struct kj_chip_history *chip = inquiry->chip;
    const double *seen = moment->seen;
    double clock_hz = seen[KJ_SEEN_CLOCK_HZ], limit_hz = seen[KJ_SEEN_CLOCK_LIMIT_HZ];
    /* Linux cools some chips by lowering the same limit that users set. */
    if (limit_hz < 0.95 * chip->top_hz && fabs(clock_hz / limit_hz - 1) < 0.03)
        return moment->hot ? KJ_CAUSE_HEAT : KJ_CAUSE_CLOCK_LIMIT;
    /* Without a stated maximum, the highest clock seen may itself be a capped one. */
    if (!chip->signals[KJ_CLOCK_MAXIMUM].count && !moment->gives_reasons && !chip->is_cpu &&
        !chip->integrated && seen[KJ_SEEN_POWER_W] >= 0.97 * seen[KJ_SEEN_POWER_LIMIT_W])
        return power_cause(seen);
    if (!(clock_hz < 0.92 * chip->top_hz))
        return KJ_NO_CAUSE;
    bool refused = clock_hz < 0.93 * seen[KJ_SEEN_REQUESTED_HZ];
    enum kj_cause cause = KJ_NO_CAUSE;
    if (!moment->gives_reasons && (refused || isnan(seen[KJ_SEEN_REQUESTED_HZ])))
        cause = hidden_limit(moment, refused);
    /* A CPU's maximum is for one core alone, so less than that is usual. */
    if (cause || chip->is_cpu)
        return cause;
    return refused ? KJ_CAUSE_REFUSED : modest_request(inquiry, seen);
}

struct votes {
    double moments, reported;
    double sums[KJ_EVIDENCES], counts[KJ_EVIDENCES];
};

static void vote(const struct inquiry *inquiry, const struct moment *moment, struct votes *votes)
{
    enum kj_cause reported = reported_cause(inquiry->chip, moment);
    struct votes *chosen = &votes[reported ? reported : reasoned_cause(inquiry, moment)];
    chosen->moments++;
    chosen->reported += reported != KJ_NO_CAUSE;
    for (size_t i = 0; i < KJ_EVIDENCES; i++) {
        if (!isnan(moment->seen[i])) {
            chosen->sums[i] += moment->seen[i];
            chosen->counts[i]++;
        }
    }
}

static void poll_moments(const struct inquiry *inquiry, double work_s, struct votes *votes)
{
    double before_s = 0;
    for (size_t i = 0, polled = 0; i < inquiry->work.count; i++) {
        struct kj_time_range burst = inquiry->work.items[i];
        double length_s = burst.to_s - burst.from_s;
        for (; polled < MOMENTS; polled++) {
            double into_s = ((double)polled + 0.5) * work_s / MOMENTS - before_s;
            if (into_s > length_s)
                break;
            struct moment moment = look_at(inquiry, burst, burst.from_s + into_s);
            vote(inquiry, &moment, votes);
        }
        before_s += length_s;
    }
}

static double lowest_awake_hz(const struct kj_signal *clock)
{
    double lowest_hz = NAN;
    for (size_t i = 0; i < clock->count; i++)
        if (clock->steps[i].value > 0)
            lowest_hz = fmin(lowest_hz, clock->steps[i].value);
    return lowest_hz;
}

void kj_find_causes(const struct kj_result *result, const struct kj_package *package,
                    uint32_t index, struct kj_diagnosis *diagnosis)
{
    const struct kj_chip_history *chip = &diagnosis->chips[index];
    if (!chip->clock.count && !chip->throttle.count)
        return;
    struct inquiry inquiry = {result, package, chip, kj_work_of(result, chip),
                              lowest_awake_hz(&chip->signals[KJ_CLOCK])};
    struct votes votes[KJ_CAUSES] = {0};
    double work_s = kj_ranges_overlap_s(&inquiry.work, -INFINITY, INFINITY);
    if (work_s >= (chip->device == KJ_NONE ? LEAST_WORK_WITHOUT_KERNELS_S : LEAST_WORK_S))
        poll_moments(&inquiry, work_s, votes);
    free(inquiry.work.items);
    for (enum kj_cause cause = KJ_NO_CAUSE + 1; cause < KJ_CAUSES; cause++) {
        const struct votes *own = &votes[cause];
        struct kj_finding finding = {.cause = cause,
                                     .chip = index,
                                     .kernel = KJ_NONE,
                                     .reported = own->reported > own->moments / 2,
                                     .share = own->moments / MOMENTS};
        if (finding.share < (finding.reported ? LEAST_REPORTED_SHARE : LEAST_REASONED_SHARE))
            continue;
        for (size_t i = 0; i < KJ_EVIDENCES; i++)
            finding.seen[i] = own->sums[i] / own->counts[i];
        *KJ_APPEND(diagnosis->findings, diagnosis->finding_count) = finding;
    }
}
