#include "analysis/host_load.h"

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

struct kj_signal kj_highest_clock(const struct kj_result *result, uint32_t node,
                                  enum kj_scope scope)
{
    struct kj_signal clock = {0};
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct kj_series *series = result->sensors[i].series;
        if (series->info.quantity == KJ_CLOCK && series->info.node == node &&
            series->info.scope == scope)
            kj_signal_join(&clock, kj_signal_of(series), fmax);
    }
    return clock;
}

/* Power at a given load goes roughly with the square of the clock. Both ends are fitted, so that
 * guess shapes only what lies between them. */
static void divide_by_clock(struct kj_host_load *load, const struct kj_signal *clock)
{
    const double steady = 1.2, least_share = 0.05;
    struct kj_covariate slow = load->covariates[0];
    struct kj_reading *fast_steps = (struct kj_reading *)slow.steps;
    if (!slow.step_count)
        return;
    struct kj_signal_summary whole =
        kj_signal_over(clock, fast_steps[0].time_s, fast_steps[slow.step_count - 1].time_s);
    if (!(whole.highest > steady * whole.lowest))
        return;
    struct kj_reading *slow_steps = KJ_NEW(struct kj_reading, slow.step_count);
    double slow_sum = 0, sum = 0;
    for (size_t i = 0; i < slow.step_count; i++) {
        struct kj_reading step = fast_steps[i];
        double hz = kj_signal_over(clock, fast_steps[i - (i > 0)].time_s, step.time_s).mean;
        double slowness =
            (pow(whole.highest, 2) - pow(hz, 2)) / (pow(whole.highest, 2) - pow(whole.lowest, 2));
        slow_steps[i] = (struct kj_reading){step.time_s, step.value * fmax(0, slowness)};
        slow_sum += slow_steps[i].value;
        sum += step.value;
    }
    if (!(slow_sum > least_share * sum)) {
        free(slow_steps);
        return;
    }
    for (size_t i = 0; i < slow.step_count; i++)
        fast_steps[i].value -= slow_steps[i].value;
    slow.steps = slow_steps;
    *KJ_APPEND(load->covariates, load->count) = slow;
}

struct kj_host_load *kj_host_load_for(const struct kj_result *result, uint32_t sensor)
{
    uint32_t node = result->uses[sensor].info->node;
    const struct kj_series *series = kj_load_series(result, node, KJ_SCOPE_CPU);
    if (!series || !is_shared_with_host(result, sensor))
        return NULL;
    struct kj_host_load *load = KJ_NEW(struct kj_host_load, 1);
    *KJ_APPEND(load->covariates, load->count) = load_of(series);
    struct kj_signal clock = kj_highest_clock(result, node, KJ_SCOPE_CPU);
    divide_by_clock(load, &clock);
    free(clock.steps);
    return load;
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
