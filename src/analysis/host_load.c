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

struct kj_host_load *kj_host_load_for(const struct kj_result *result, uint32_t sensor)
{
    for (size_t i = 0; is_shared_with_host(result, sensor) && i < result->sensor_count; i++) {
        const struct kj_series *series = result->sensors[i].series;
        bool is_load = series->info.quantity == KJ_BUSY_TIME || series->info.quantity == KJ_LOAD;
        if (!is_load || series->info.node != result->uses[sensor].info->node ||
            series->info.scope != KJ_SCOPE_CPU || series->reading_count < 2)
            continue;
        struct kj_host_load *load = KJ_NEW(struct kj_host_load, 1);
        *KJ_APPEND(load->covariates, load->count) = load_of(series);
        return load;
    }
    return NULL;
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
