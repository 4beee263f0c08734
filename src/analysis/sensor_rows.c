/* What each sensor measured, and what the counted ones add up to. */
#include "analysis/steps.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* Energy that is missing for less than this is rounding of time stamps, not a gap. */
static const double SHORTEST_GAP_S = 1e-6;

void kj_open_ledgers(struct kj_result *result, const struct kj_analysis_options *options)
{
    const struct kj_recording *recording = result->recording;
    result->sensor_count = recording->series_count;
    result->sensors = KJ_NEW(struct kj_sensor_row, result->sensor_count);
    result->uses = KJ_NEW(struct kj_sensor_use, result->sensor_count);
    for (uint32_t i = 0; i < result->sensor_count; i++) {
        struct kj_sensor_row *sensor = &result->sensors[i];
        const struct kj_sensor_info *info = result->uses[i].info = &recording->series[i].info;
        sensor->series = &recording->series[i];
        sensor->energy_j = sensor->duration_s = sensor->accounted_j = sensor->idle_s = NAN;
        sensor->response = KJ_UNKNOWN_RESPONSE;
        if (!kj_measures_energy(info))
            continue;
        kj_ledger_build(&sensor->ledger, recording, i);
        if (options->response_of)
            sensor->response = options->response_of(options->context, info);
        if (isnan(sensor->response.window_s) && info->window_s > 0)
            sensor->response.window_s = info->window_s;
        if (isnan(sensor->response.lag_s) && info->lag_s > 0)
            sensor->response.lag_s = info->lag_s;
    }
}

/* The power of a window shows in the readings a little later, as far as there are readings. */
static double lateness_s(const struct kj_sensor_row *sensor, struct kj_time_range window)
{
    double late_s = kj_dead_time_s(&sensor->response) + fmax(0, sensor->response.lag_s);
    return fmax(0, fmin(late_s, kj_ledger_extent(&sensor->ledger).to_s - window.to_s));
}

/* A filter still holds its lag times its reading, so that is added at the end and taken off at the
 * start. NAN where the readings do not show that. A short lag is well enough undone by a shift. */
static double unfiltered_j(const struct kj_sensor_row *sensor, const struct kj_response *response,
                           struct kj_time_range range)
{
    const struct kj_ledger *ledger = &sensor->ledger;
    double step_s = fmax(ledger->spacing_s, sensor->series->info.period_s);
    double late_s = kj_dead_time_s(response);
    double from_s = range.from_s + late_s, to_s = range.to_s + late_s;
    if (!(response->lag_s > 2 * step_s) || to_s - from_s < 2 * step_s ||
        kj_ledger_extent(ledger).to_s <= sensor->window.to_s + late_s)
        return NAN;
    struct kj_ranges missed = {0};
    kj_ledger_add_unknown(ledger, (struct kj_time_range){from_s, to_s}, &missed);
    free(missed.items);
    double rise_w = (kj_ledger_energy(ledger, to_s - step_s, to_s) -
                     kj_ledger_energy(ledger, from_s, from_s + step_s)) /
                    step_s;
    double energy_j = kj_ledger_energy(ledger, from_s, to_s) + response->lag_s * rise_w;
    return missed.count || energy_j < 0 ? NAN : energy_j;
}

static double energy_over(const struct kj_sensor_row *sensor, const struct kj_response *response,
                          const struct kj_ranges *ranges)
{
    double energy_j = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        double from_s = fmax(sensor->window.from_s, ranges->items[i].from_s);
        double to_s = fmin(sensor->window.to_s, ranges->items[i].to_s);
        if (!(from_s < to_s))
            continue;
        double own_j = unfiltered_j(sensor, response, (struct kj_time_range){from_s, to_s});
        energy_j += isnan(own_j) ? kj_ledger_energy(&sensor->ledger, from_s + sensor->late_s,
                                                    to_s + sensor->late_s)
                                 : own_j;
    }
    return energy_j;
}

static const char *first_cause(const struct kj_result *result, uint32_t index)
{
    const struct kj_recording *recording = result->recording;
    for (size_t i = 0; i < recording->gap_count; i++)
        if (recording->gaps[i].series == index)
            return recording->gaps[i].cause;
    const struct kj_ledger *ledger = &result->sensors[index].ledger;
    for (size_t i = 0; i < ledger->step_count; i++)
        if (ledger->steps[i].unknown)
            return ledger->steps[i].unknown;
    return ledger->step_count ? "its readings lie outside the run"
                              : "it gave fewer than two sound readings";
}

static char *find_problem(const struct kj_result *result, uint32_t index)
{
    const struct kj_sensor_row *sensor = &result->sensors[index];
    const struct kj_sensor_info *info = &sensor->series->info;
    /* Where most values are false, the few that look possible are no better. */
    bool mostly_false = sensor->ledger.rejected &&
                        sensor->duration_s < (sensor->window.to_s - sensor->window.from_s) / 2 &&
                        4 * sensor->ledger.rejected > sensor->ledger.step_count;
    if (sensor->duration_s > 0 && !mostly_false) {
        /* A unit that sleeps draws nothing, but no package, board or memory does. */
        bool may_rest =
            (info->scope == KJ_SCOPE_GPU || info->scope == KJ_SCOPE_RAIL) && *info->parent;
        bool stuck = !sensor->ledger.moved && sensor->energy_j == 0 && !may_rest;
        return stuck ? kj_copy_text("it showed no energy at all, so it is stuck or too slow for so "
                                    "short a run")
                     : NULL;
    }
    if (*info->problem)
        return kj_copy_text(info->problem);
    if (sensor->ledger.rejected && info->limit_w > 0)
        return kj_format("its readings cannot be true of a device limited to %.0f W",
                         info->limit_w);
    return kj_copy_text(sensor->ledger.rejected ? "its readings cannot be true"
                                                : first_cause(result, index));
}

static void sum_sensor(struct kj_result *result, uint32_t index)
{
    struct kj_sensor_row *sensor = &result->sensors[index];
    struct kj_time_range window = sensor->window =
        (struct kj_time_range){fmax(result->window.from_s, sensor->series->from_s),
                               fmin(result->window.to_s, sensor->series->to_s)};
    double late_s = sensor->late_s = lateness_s(sensor, window);
    struct kj_ranges missed = {0};
    kj_ledger_add_unknown(&sensor->ledger,
                          (struct kj_time_range){window.from_s + late_s, window.to_s + late_s},
                          &missed);
    for (size_t i = 0; i < missed.count; i++)
        if (missed.items[i].to_s - missed.items[i].from_s > SHORTEST_GAP_S)
            kj_ranges_add(&sensor->unknown, missed.items[i].from_s - late_s,
                          missed.items[i].to_s - late_s);
    free(missed.items);

    double known_s = window.to_s - window.from_s -
                     kj_ranges_overlap_s(&sensor->unknown, window.from_s, window.to_s);
    sensor->duration_s = known_s > SHORTEST_GAP_S && sensor->ledger.step_count ? known_s : NAN;
    sensor->energy_j = energy_over(sensor, &sensor->response, &(struct kj_ranges){&window, 1});
    sensor->problem = find_problem(result, index);
    if (sensor->problem)
        sensor->energy_j = sensor->duration_s = NAN;
    result->uses[index].readable = !sensor->problem;
}

void kj_sum_sensors(struct kj_result *result)
{
    for (uint32_t i = 0; i < result->sensor_count; i++)
        if (kj_measures_energy(result->uses[i].info))
            sum_sensor(result, i);
}

static bool is_needed(const struct kj_result *result, uint32_t sensor)
{
    for (size_t i = 0; i < result->device_count; i++)
        if (kj_measures_device(&result->devices[i], sensor))
            return true;
    return result->uses[sensor].verdict == KJ_COUNTED;
}

void kj_sum_total(struct kj_result *result)
{
    for (uint32_t i = 0; i < result->sensor_count; i++) {
        const struct kj_ranges *unknown = &result->sensors[i].unknown;
        if (!unknown->count || !is_needed(result, i))
            continue;
        for (size_t j = 0; j < unknown->count; j++)
            kj_ranges_add(&result->gaps, unknown->items[j].from_s, unknown->items[j].to_s);
    }
    kj_ranges_merge(&result->gaps);
    struct kj_ranges known = kj_ranges_outside(&result->gaps, result->window);
    result->duration_s = kj_ranges_overlap_s(&known, -INFINITY, INFINITY);
    result->energy_j = NAN;
    for (uint32_t i = 0; i < result->sensor_count; i++) {
        if (!result->uses[i].readable || !known.count)
            continue;
        double energy_j = result->sensors[i].accounted_j =
            energy_over(&result->sensors[i], &result->sensors[i].response, &known);
        if (result->uses[i].verdict == KJ_COUNTED)
            result->energy_j = energy_j + (isnan(result->energy_j) ? 0 : result->energy_j);
    }
    free(known.items);
}

bool kj_adopt_fitted_lag(struct kj_result *result, uint32_t index)
{
    const double least_change = 0.005;
    struct kj_sensor_row *sensor = &result->sensors[index];
    /* A stated lag stands, but the readings may refute a profile that states none. */
    if (sensor->response.lag_s > 0)
        return false;
    struct kj_ranges known = kj_ranges_outside(&result->gaps, result->window);
    double change_j = energy_over(sensor, &sensor->fit.response, &known) - sensor->accounted_j;
    free(known.items);
    if (!(fabs(change_j) > least_change * sensor->accounted_j))
        return false;
    sensor->accounted_j += change_j;
    sensor->energy_j += change_j;
    result->energy_j += result->uses[index].verdict == KJ_COUNTED ? change_j : 0;
    return true;
}
