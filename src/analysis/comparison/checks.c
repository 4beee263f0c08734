/* Warnings that a comparison is unfair. */
#include "analysis/comparison/steps.h"
#include "analysis/diagnosis/diagnosis.h"
#include "analysis/regions/readings.h"
#include "analysis/regions/regions.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

/* A row matters from this share of its run's regions or kernels, and a throttle from this much of
 * the run. */
static const double NOTABLE_SHARE = 0.1;
/* A first call is cold if it takes this many times as long as the rest, and adds this to the sum.
 * One that runs alone for long warms itself up. */
static const double COLD_FACTOR = 1.5, COLD_SHARE = 0.03, SELF_WARMING_S = 10;
static const double FEWEST_BLURS = 20;

enum check { COLD = 1, SHORT = 2, THROTTLED = 4, INCOMPLETE = 8, NO_ENERGY = 16, MIXED = 32 };

struct run {
    struct kj_comparison *comparison;
    struct kj_side *side;
    const struct kj_result *result;
};

/* Once for each side. Takes over the text. */
static void warn(struct run run, enum check check, char *text)
{
    if (!(run.side->warned & check))
        *KJ_APPEND(run.comparison->warnings, run.comparison->warning_count) =
            kj_format("%s: %s", run.side->label, text);
    run.side->warned |= check;
    free(text);
}

static void check_warmth(struct run run, const char *name, const struct kj_pace *pace,
                         double longest_s)
{
    double time_s = pace->first_s + pace->rest_s, usual_s = pace->rest_s / (double)(pace->seen - 1);
    if (pace->warmed || !pace->seen || time_s < NOTABLE_SHARE * longest_s)
        return;
    if (pace->seen == 1 && time_s == longest_s && time_s < SELF_WARMING_S)
        warn(run, COLD,
             kj_format("%s ran only once, so its figures are those of a cold first call. Repeat "
                       "it, as kj_measure does.",
                       name));
    else if (pace->seen > 1 && pace->first_s > COLD_FACTOR * usual_s &&
             pace->first_s - usual_s > COLD_SHARE * time_s)
        warn(run, COLD,
             kj_format("the cold first call of %s took %.1f times as long as the rest. Warm it up "
                       "first, or leave it out with --skip.",
                       name, pace->first_s / usual_s));
}

static double longest_of(const struct kj_pace *paces, size_t count)
{
    double longest_s = 0;
    for (size_t i = 0; i < count; i++)
        longest_s = fmax(longest_s, paces[i].first_s + paces[i].rest_s);
    return longest_s;
}

/* A region that holds a whole loop runs once, and is not cold for that. */
static void check_first_calls(struct run run, const struct kj_pace *regions,
                              const struct kj_pace *kernels)
{
    const struct kj_result *result = run.result;
    double longest_s = longest_of(kernels, result->kernel_count);
    for (size_t i = 0; i < result->kernel_count; i++)
        if (result->kernels[i].activity == KJ_KERNEL)
            check_warmth(run, result->kernels[i].short_name, &kernels[i], longest_s);
    longest_s = longest_of(regions, result->regions->count);
    bool loops = result->recording->region_count > result->regions->count ||
                 result->recording->launch_count > result->kernel_count;
    for (size_t i = 0; !run.side->repeated && i < result->regions->count; i++)
        if (regions[i].seen > 1 || !loops)
            check_warmth(run, result->regions->rows[i].name, &regions[i], longest_s);
}

static void check_resolution(struct run run)
{
    const struct kj_result *result = run.result;
    const struct kj_region_row *heaviest = result->regions->count ? result->regions->rows : NULL;
    double time_s = heaviest ? heaviest->tally.time_s : result->duration_s;
    for (uint32_t i = 0; i < result->sensor_count; i++) {
        double blur_s = result->uses[i].verdict == KJ_COUNTED ? kj_gauge_of(result, i).blur_s : 0;
        if (time_s < FEWEST_BLURS * blur_s)
            warn(run, SHORT,
                 kj_format("%s took %.3g s, which is near the resolution of %s (%.2g s). Repeat "
                           "the work for at least %.2g s.",
                           heaviest ? heaviest->name : "the run", time_s,
                           result->uses[i].info->name, blur_s, FEWEST_BLURS * blur_s));
    }
}

static double throttled_s(const struct kj_series *series, struct kj_time_range window)
{
    double time_s = 0;
    for (size_t i = 0; series->info.quantity == KJ_THROTTLE && i < series->reading_count; i++) {
        const struct kj_reading *reading = &series->readings[i];
        double until_s = i + 1 < series->reading_count ? reading[1].time_s : window.to_s;
        if (reading->value > 0 && reading->value <= UINT32_MAX &&
            (uint32_t)reading->value & (KJ_THROTTLE_POWER | KJ_THROTTLE_HEAT | KJ_THROTTLE_CURRENT))
            time_s += fmax(0, fmin(until_s, window.to_s) - fmax(reading->time_s, window.from_s));
    }
    return time_s;
}

/* The diagnosis goes by kernels, so without any the drivers' own word must do. */
static void check_throttling(struct run run)
{
    const struct kj_result *result = run.result;
    const struct kj_finding *finding = kj_throttling(result->diagnosis);
    double share = finding ? finding->share : 0;
    for (size_t i = 0; !result->kernel_count && i < result->sensor_count; i++)
        share = fmax(share, throttled_s(result->sensors[i].series, result->window) /
                                (result->window.to_s - result->window.from_s));
    if (finding || share >= NOTABLE_SHARE)
        warn(run, THROTTLED,
             kj_format("its device was throttled for %.0f %% of the time, which changes both time "
                       "and energy. Compare runs under the same limits and cooling; `kerjoule "
                       "report` may name the cause.",
                       100 * share));
}

static void check_completeness(struct run run)
{
    const struct kj_result *result = run.result;
    double window_s = result->window.to_s - result->window.from_s;
    if (isnan(result->energy_j))
        warn(run, NO_ENERGY,
             kj_copy_text("no sensor gave its energy. `kerjoule report` on it says why."));
    else if (result->recording->burst_count)
        warn(run, INCOMPLETE,
             kj_copy_text("`bench` paused the program, which adds idle time to its total and its "
                          "regions. Go by the kernels, or record it with `kerjoule run`."));
    else if (result->partial || result->recording->exit_status ||
             result->duration_s < 0.99 * window_s)
        warn(run, INCOMPLETE,
             kj_copy_text("the program failed or was cut short, or a sensor missed part of it, so "
                          "its total is too low. Record it again."));
}

static void append(char **list, const char *separator, const char *word)
{
    char *longer = *list ? kj_format("%s%s%s", *list, separator, word) : kj_copy_text(word);
    free(*list);
    *list = longer;
}

static char *coverage_of(const bool scopes[KJ_SCOPES])
{
    static const char *const words[KJ_SCOPES] = {[KJ_SCOPE_UNKNOWN] = "a sensor of unknown scope",
                                                 [KJ_SCOPE_SYSTEM] = "the whole machine",
                                                 [KJ_SCOPE_PACKAGE] = "a socket without its memory",
                                                 [KJ_SCOPE_CPU] = "CPU cores",
                                                 [KJ_SCOPE_GPU] = "a GPU alone",
                                                 [KJ_SCOPE_MEMORY] = "memory",
                                                 [KJ_SCOPE_BOARD] = "a whole card",
                                                 [KJ_SCOPE_RAIL] = "single rails"};
    char *coverage = NULL;
    for (int scope = 0; scope < KJ_SCOPES; scope++)
        if (scopes[scope])
            append(&coverage, " and ",
                   scope == KJ_SCOPE_PACKAGE && scopes[KJ_SCOPE_MEMORY] ? "a socket"
                                                                        : words[scope]);
    return coverage;
}

static bool differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static void describe_sensors(struct run run)
{
    const struct kj_result *result = run.result;
    bool counted[KJ_SCOPES] = {0}, of_kernels[KJ_SCOPES] = {0};
    const char *host = kj_recording_fact(result->recording, "host");
    char *hardware = NULL;
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct kj_sensor_info *info = result->uses[i].info;
        if (result->uses[i].verdict != KJ_COUNTED)
            continue;
        counted[info->scope] = true;
        run.side->gain_error = fmax(run.side->gain_error, info->gain_error);
        append(&hardware, " ", *info->hardware.uuid || !host ? info->hardware.uuid : host);
        append(&hardware, " ", info->name);
    }
    for (size_t i = 0; i < result->device_count; i++)
        for (size_t j = 0; j < result->devices[i].sensor_count; j++)
            of_kernels[result->uses[result->devices[i].sensors[j]].info->scope] = true;
    char *coverage = coverage_of(counted);
    if (differ(coverage, run.side->coverage))
        warn(run, MIXED,
             kj_copy_text("its runs were measured by different sensors. Compare them as sides of "
                          "their own."));
    free(run.side->coverage);
    free(run.side->kernel_coverage);
    free(run.side->hardware);
    run.side->coverage = coverage;
    run.side->kernel_coverage = coverage_of(of_kernels);
    run.side->hardware = hardware;
}

void kj_check_fairness(struct kj_comparison *comparison, size_t side,
                       const struct kj_result *result, const struct kj_pace *regions,
                       const struct kj_pace *kernels)
{
    struct run run = {comparison, &comparison->sides[side], result};
    describe_sensors(run);
    check_completeness(run);
    check_first_calls(run, regions, kernels);
    check_resolution(run);
    check_throttling(run);
}

void kj_check_coverage(struct kj_comparison *comparison)
{
    const struct kj_side *base = comparison->sides;
    for (const struct kj_side *side = base + 1; side < base + comparison->side_count; side++) {
        if (differ(base->coverage, side->coverage))
            *KJ_APPEND(comparison->warnings, comparison->warning_count) = kj_format(
                "%s counts %s, but %s counts %s, which favours the side that leaves more out. "
                "Record like parts of both, choosing them with --sensor.",
                base->label, base->coverage, side->label, side->coverage);
        if (differ(base->kernel_coverage, side->kernel_coverage) &&
            (!differ(base->coverage, side->coverage) ||
             differ(base->coverage, base->kernel_coverage) ||
             differ(side->coverage, side->kernel_coverage)))
            *KJ_APPEND(comparison->warnings, comparison->warning_count) = kj_format(
                "The kernels of %s are measured on %s, but those of %s on %s. Go by the whole run "
                "or by regions, which take in every counted sensor.",
                base->label, base->kernel_coverage, side->label, side->kernel_coverage);
    }
}
