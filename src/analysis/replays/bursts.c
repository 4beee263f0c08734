#include "analysis/replays/bursts.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KERNEL, REWIND, KINDS };

/* A burst stands in as slices that are far shorter than any sensor's response. */
static const double SLICE_S = 250e-6;
enum { MOST_SLICES = 256 };

/* The pauses between launches count as idle, but draw up to this part of the kernel's extra. */
static const double PAUSE_DOUBT = 0.25;

/* A reading that is not of energy holds until the next, so the one before the window counts too. */
static void copy_series(const struct kj_series *series, struct kj_time_range window,
                        struct kj_recording *cut)
{
    struct kj_series *copy = kj_recording_add_series(cut, &series->info);
    size_t first = 0, end = series->reading_count;
    copy->clock = series->clock;
    if (series->clock == KJ_NONE) {
        while (end && series->readings[end - 1].time_s > window.to_s)
            end--;
        for (first = end; first && series->readings[first - 1].time_s > window.from_s;)
            first--;
        first -= first && !kj_measures_energy(&series->info);
    }
    for (size_t i = first; i < end; i++)
        *KJ_APPEND(copy->readings, copy->reading_count) = series->readings[i];
}

/* Many drivers state no period. Bursts change the load several times a second, so once there have
 * been some, a value that never changes that quickly is renewed more slowly. */
static double renewal_s(const struct kj_recording *recording, const struct kj_series *series)
{
    if (!kj_measures_energy(&series->info) || !recording->burst_count ||
        (series->info.period_s > 0 && series->info.sampling != KJ_COUNTER))
        return series->info.period_s;
    double closest_s = INFINITY, changed_s = NAN, value = NAN;
    for (size_t i = 0; i < series->reading_count && closest_s >= KJ_SLOW_RESPONSE_S; i++) {
        struct kj_reading reading = series->readings[i];
        if (isnan(reading.value) || reading.value == value)
            continue;
        closest_s = fmin(closest_s, reading.time_s - changed_s);
        changed_s = isnan(value) ? NAN : reading.time_s;
        value = reading.value;
    }
    return closest_s;
}

static double *learn_periods(const struct kj_recording *recording, struct kj_recording *cut)
{
    double *renewals_s = KJ_NEW(double, recording->series_count);
    for (size_t i = 0; i < recording->series_count; i++) {
        struct kj_sensor_info *info = &cut->series[i].info;
        renewals_s[i] = renewal_s(recording, &recording->series[i]);
        if (isfinite(renewals_s[i]) && renewals_s[i] >= KJ_SLOW_RESPONSE_S)
            info->period_s = fmax(info->period_s, renewals_s[i]);
    }
    return renewals_s;
}

static void copy_sensors(const struct kj_recording *recording, struct kj_time_range window,
                         struct kj_recording *cut)
{
    for (size_t i = 0; i < recording->series_count; i++)
        copy_series(&recording->series[i], window, cut);
    for (size_t i = 0; i < recording->clock_count; i++) {
        struct kj_clock *copy = KJ_APPEND(cut->clocks, cut->clock_count);
        for (size_t j = 0; j < recording->clocks[i].sample_count; j++)
            *KJ_APPEND(copy->samples, copy->sample_count) = recording->clocks[i].samples[j];
    }
    for (size_t i = 0; i < recording->gap_count; i++) {
        struct kj_gap gap = recording->gaps[i];
        if (strcmp(gap.cause, KJ_REPLAY_GAP) != 0)
            *KJ_APPEND(cut->gaps, cut->gap_count) =
                (struct kj_gap){gap.series, gap.from_s, gap.to_s, kj_copy_text(gap.cause)};
    }
}

/* Each slice begins with its rewind and ends with its kernel. */
static void add_slices(const struct kj_burst *burst, uint32_t kind, struct kj_recording *cut)
{
    double span_s = burst->end_s - burst->start_s;
    double slices =
        fmax(1, fmin(fmin((double)burst->launches, MOST_SLICES), ceil(span_s / SLICE_S)));
    double slice_s = span_s / slices, busy_s = fmax(0, fmin(burst->busy_s, span_s)) / slices;
    for (int i = 0; i < slices; i++) {
        double start_s = burst->start_s + i * slice_s + (kind == KERNEL ? slice_s - busy_s : 0);
        *KJ_APPEND(cut->launches, cut->launch_count) =
            (struct kj_launch){start_s, start_s + busy_s, NAN, kind, KJ_NONE};
    }
}

/* A burst of the kernel and its rewinds are two records with one start. */
struct kj_burst_sums kj_sum_bursts(const struct kj_recording *recording, struct kj_burst_run run)
{
    struct kj_burst_sums sums = {0};
    for (const struct kj_burst *burst = run.bursts; burst < run.bursts + run.count; burst++) {
        if (recording->kinds[burst->kind].activity != KJ_KERNEL)
            continue;
        sums.repeats += burst->launches;
        sums.span_s += burst->end_s - burst->start_s;
        sums.kernel_s += burst->busy_s;
        for (const struct kj_burst *other = run.bursts; other < run.bursts + run.count; other++)
            sums.rewind_s += other != burst && other->start_s == burst->start_s ? other->busy_s : 0;
    }
    return sums;
}

struct kj_burst_cut kj_cut_out_bursts(const struct kj_recording *recording, struct kj_burst_run run)
{
    static const char *const symbols[KINDS] = {"kernel", "rewind"};
    struct kj_recording cut;
    kj_recording_init(&cut);
    cut.start_s = run.window.from_s;
    cut.end_s = run.window.to_s;
    copy_sensors(recording, run.window, &cut);
    *KJ_APPEND(cut.devices, cut.device_count) = (struct kj_device){
        recording->devices[recording->kinds[run.bursts->kind].device].info, KJ_NONE, KJ_NONE, NAN};
    for (int kind = 0; kind < KINDS; kind++)
        *KJ_APPEND(cut.kinds, cut.kind_count) =
            (struct kj_kind){kj_copy_text(symbols[kind]), 0, KJ_KERNEL, 0};
    for (const struct kj_burst *burst = run.bursts; burst < run.bursts + run.count; burst++)
        add_slices(burst, recording->kinds[burst->kind].activity == KJ_KERNEL ? KERNEL : REWIND,
                   &cut);
    struct kj_burst_sums sums = kj_sum_bursts(recording, run);
    double *renewals_s = learn_periods(recording, &cut);
    return (struct kj_burst_cut){cut, fmax(0, 1 - (sums.kernel_s + sums.rewind_s) / sums.span_s),
                                 cut.end_s - run.bursts[run.count - 1].end_s, renewals_s};
}

/* Slices are not where the launches were, so a converter's snapshots cannot be followed. */
static struct kj_response smooth_response(void *context, const struct kj_sensor_info *sensor)
{
    const struct kj_analysis_options *options = context;
    struct kj_response response =
        options->response_of ? options->response_of(options->context, sensor) : KJ_UNKNOWN_RESPONSE;
    response.converter_hz = response.snapshot_s = 0;
    return response;
}

static void add_sensor(const struct kj_sensor_row *sensor, struct kj_burst_power *power)
{
    const struct kj_sensor_info *info = &sensor->series->info;
    const struct kj_response *response = &sensor->response;
    double step_s = fmax(info->period_s, sensor->ledger.spacing_s);
    double response_s = step_s + fmax(0, response->delay_s) + 3 * fmax(0, response->lag_s) +
                        fmax(0, response->window_s);
    power->step_s = fmax(power->step_s, step_s);
    power->response_s = fmax(power->response_s, response_s);
    power->idle_w += sensor->fitted ? sensor->fit.idle_w : NAN;
    power->limit_w += info->limit_w > 0 ? info->limit_w : NAN;
}

static void read_kernel(const struct kj_result *result, double pause_share,
                        struct kj_burst_power *power)
{
    const struct kj_tally *tally = &result->sizes[result->size_of_kind[KERNEL]].tally;
    power->watts = tally->energy.joules / tally->known_s;
    double doubt_w = PAUSE_DOUBT * fabs(power->watts - fmax(0, power->idle_w)) * pause_share;
    power->low_w =
        power->watts - hypot(power->watts - tally->energy.low_j / tally->known_s, doubt_w);
    power->high_w = tally->energy.high_j / tally->known_s;
}

/* Bursts that were paced for a quicker sensor, or a gauge that was never renewed, tell nothing. */
static bool shows_bursts(const struct kj_sensor_row *sensor, double renewal_s,
                         const struct kj_burst_cut *cut)
{
    const struct kj_sensor_info *info = &sensor->series->info;
    if (info->scope == KJ_SCOPE_SYSTEM && !sensor->ledger.moved)
        return false;
    return !isfinite(renewal_s) || renewal_s < fmax(KJ_SLOW_RESPONSE_S, cut->rest_s);
}

struct kj_burst_power kj_measure_cut(struct kj_burst_cut cut,
                                     const struct kj_analysis_options *options)
{
    struct kj_analysis_options own = *options;
    struct kj_burst_power power = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, false};
    struct kj_result result;
    struct kj_error error;
    if (kj_analyse(
            &cut.recording,
            &(struct kj_analysis_options){
                .skip_s = NAN, .duration_s = NAN, .response_of = smooth_response, .context = &own},
            &result, &error) &&
        result.devices->sensor_count && result.size_of_kind[KERNEL] != KJ_NONE) {
        power.idle_w = power.limit_w = 0;
        bool shown = true;
        for (size_t i = 0; i < result.devices->sensor_count; i++) {
            uint32_t sensor = result.devices->sensors[i];
            add_sensor(&result.sensors[sensor], &power);
            power.unproven |= isinf(cut.renewals_s[sensor]);
            shown &= shows_bursts(&result.sensors[sensor], cut.renewals_s[sensor], &cut);
        }
        if (shown)
            read_kernel(&result, cut.pause_share, &power);
    }
    free(cut.renewals_s);
    kj_result_free(&result);
    kj_recording_free(&cut.recording);
    return power;
}
