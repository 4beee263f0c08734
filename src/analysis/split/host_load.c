#include "analysis/split/host_load.h"

#include "analysis/fit/numbers.h"
#include "analysis/statistics.h"
#include "analysis/steps.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

static bool is_shared_with_host(const struct kj_result *result, uint32_t sensor)
{
    for (size_t i = 0; i < result->device_count; i++)
        if (result->devices[i].info->type == KJ_DEVICE_CPU &&
            kj_measures_device(&result->devices[i], sensor))
            return false;
    enum kj_scope scope = result->uses[sensor].info->scope;
    return scope == KJ_SCOPE_PACKAGE || scope == KJ_SCOPE_SYSTEM;
}

static struct kj_covariate load_of(const struct kj_series *series)
{
    struct kj_reading *steps = KJ_NEW(struct kj_reading, series->reading_count), last = {NAN, NAN};
    size_t count = 0;
    for (size_t i = 0; i < series->reading_count; i++) {
        struct kj_reading reading = series->readings[i];
        if (isnan(reading.value) || reading.time_s <= last.time_s)
            continue;
        double load = series->info.quantity == KJ_LOAD
                          ? reading.value
                          : (reading.value - last.value) / (reading.time_s - last.time_s);
        steps[count++] = (struct kj_reading){reading.time_s, fmax(0, load)};
        last = reading;
    }
    return (struct kj_covariate){
        .steps = steps, .step_count = count, .known_w = NAN, .known_sd_w = NAN};
}

const struct kj_series *kj_load_series(const struct kj_result *result, uint32_t node,
                                       enum kj_scope scope)
{
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct kj_series *series = result->sensors[i].series;
        bool is_load = series->info.quantity == KJ_BUSY_TIME || series->info.quantity == KJ_LOAD;
        if (is_load && series->info.node == node && series->info.scope == scope &&
            series->reading_count >= 2)
            return series;
    }
    return NULL;
}

struct kj_signal kj_highest_signal(const struct kj_result *result, uint32_t node,
                                   enum kj_scope scope, enum kj_quantity quantity)
{
    struct kj_signal signal = {0};
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct kj_series *series = result->sensors[i].series;
        if (series->info.quantity == quantity && series->info.node == node &&
            series->info.scope == scope)
            kj_signal_join(&signal, kj_signal_of(series), fmax);
    }
    return signal;
}

/* Power at a given load goes roughly with the square of the clock. Where the clock varied, both of
 * its ends are fitted, so that guess shapes only what lies between them. */
static void weigh_by_clock(struct kj_host_load *load, const struct kj_signal *clock,
                           struct kj_signal_summary whole, double top_hz)
{
    const double steady = 1.2, least_share = 0.02;
    struct kj_covariate slow = load->covariates[0];
    struct kj_reading *steps = (struct kj_reading *)slow.steps;
    struct kj_reading *slow_steps = KJ_NEW(struct kj_reading, slow.step_count);
    double slow_sum = 0, sum = 0;
    for (size_t i = 0; i < slow.step_count; i++) {
        double hz = kj_signal_over(clock, steps[i - (i > 0)].time_s, steps[i].time_s).mean;
        hz = hz > 0 ? hz : whole.mean;
        double slowness = kj_clamp((whole.highest - hz) / (whole.highest - whole.lowest), 0, 1);
        sum += steps[i].value *= kj_square(hz / top_hz);
        slow_steps[i] = (struct kj_reading){steps[i].time_s, steps[i].value * slowness};
        slow_sum += slow_steps[i].value;
    }
    if (whole.highest < steady * whole.lowest || slow_sum <= least_share * sum) {
        free(slow_steps);
        return;
    }
    for (size_t i = 0; i < slow.step_count; i++)
        steps[i].value -= slow_steps[i].value;
    slow.steps = slow_steps;
    *KJ_APPEND(load->covariates, load->count) = slow;
}

/* Load that hardly ever lets up, and is there before and after the program too, cannot be told from
 * idle power, so it stays there. Busy time comes in ticks, so it is judged over stretches of many.
 * Returns whether any load is left. */
static bool remove_steady_part(struct kj_covariate *covariate, const struct kj_recording *recording)
{
    const double stretch_s = 0.1, least_change = 0.02;
    struct kj_reading *steps = (struct kj_reading *)covariate->steps;
    double *means = NULL, area = 0, outside_area = 0, outside_s = 0;
    size_t count = 0;
    for (size_t first = 0, i = 1; i < covariate->step_count; i++) {
        double step_s = steps[i].time_s - steps[i - 1].time_s;
        area += steps[i].value * step_s;
        if (steps[i].time_s <= recording->start_s || steps[i - 1].time_s >= recording->end_s) {
            outside_area += steps[i].value * step_s;
            outside_s += step_s;
        }
        if (steps[i].time_s - steps[first].time_s < stretch_s)
            continue;
        *KJ_APPEND(means, count) = area / (steps[i].time_s - steps[first].time_s);
        first = i;
        area = 0;
    }
    kj_sort_values(means, count);
    double steady = fmin(kj_sorted_quantile(means, count, 0.1), outside_area / outside_s);
    bool varies = count && means[count - 1] > (1 + least_change) * steady;
    for (size_t i = 0; varies && i < covariate->step_count; i++)
        steps[i].value = i ? steps[i].value - steady : 0;
    free(means);
    return varies;
}

/* A calibration is carried to other clocks by that guess, which is the less sure the lower they
 * are. */
static void apply_calibration(struct kj_host_load *load, const struct kj_response *response)
{
    static const double doubts[] = {0.1, 0.5};
    for (size_t i = 0; response->host_count && i < load->count && i < KJ_COUNT(doubts); i++) {
        size_t known = i < response->host_count ? i : 0;
        load->covariates[i].known_w = response->host_w[known];
        load->covariates[i].known_sd_w =
            hypot(response->host_sd_w[known], doubts[i] * response->host_w[known]);
    }
}

struct kj_host_load *kj_host_load_for(const struct kj_result *result, uint32_t sensor)
{
    uint32_t node = result->uses[sensor].info->node;
    const struct kj_series *series = kj_load_series(result, node, KJ_SCOPE_CPU);
    if (!series || !is_shared_with_host(result, sensor))
        return NULL;
    struct kj_host_load *load = KJ_NEW(struct kj_host_load, 1);
    *KJ_APPEND(load->covariates, load->count) = load_of(series);
    struct kj_signal clock = kj_highest_signal(result, node, KJ_SCOPE_CPU, KJ_CLOCK);
    struct kj_signal top = kj_highest_signal(result, node, KJ_SCOPE_CPU, KJ_CLOCK_MAXIMUM);
    struct kj_signal_summary whole =
        kj_signal_over(&clock, result->window.from_s, result->window.to_s);
    double top_hz = kj_signal_at(&top, result->window.to_s);
    if (whole.mean > 0) {
        weigh_by_clock(load, &clock, whole, top_hz > 0 ? top_hz : whole.highest);
        apply_calibration(load, &result->sensors[sensor].response);
    }
    free(clock.steps);
    free(top.steps);
    bool varies = false;
    for (size_t i = 0; i < load->count; i++)
        varies |= remove_steady_part(&load->covariates[i], result->recording);
    if (!varies)
        kj_host_load_free(load);
    return varies ? load : NULL;
}

void kj_host_load_free(struct kj_host_load *load)
{
    if (!load)
        return;
    for (size_t i = 0; i < load->count; i++)
        free((void *)load->covariates[i].steps);
    free(load->covariates);
    free(load);
}
