#include "analysis/split/split.h"

#include "analysis/split/host_load.h"
#include "analysis/steps.h"
#include "os/memory.h"

#include <stdlib.h>

static struct kj_energy around(double joules, double margin_j, double most_j)
{
    return (struct kj_energy){joules, fmax(0, joules - margin_j),
                              fmax(joules, fmin(most_j, joules + margin_j))};
}

/* The fit gives the spread of the kernels' energy, with idle power, and of the CPU's. What they
 * leave is the idle time's, whose doubt is no more than theirs together. */
static void split_by_kernels(const struct kj_result *result, struct kj_split *split)
{
    const struct kj_sensor_row *sensor = &result->sensors[split->sensor];
    double cpu_j = 0, cpu_margin_j = 0, gpu_j = 0, total_j = sensor->accounted_j;
    split->by_kernels = split->separable = true;
    for (size_t i = 0; i < sensor->host_load->count; i++) {
        const struct kj_covariate_fit *load = &sensor->fit.covariates[i];
        cpu_j += load->energy_j;
        cpu_margin_j += load->watts > 0 ? 1.96 * load->sd_w / load->watts * load->energy_j : 0;
        split->separable &= load->separable || sensor->response.host_count; /* calibrated */
    }
    struct kj_portion *portions = KJ_NEW(struct kj_portion, result->size_count);
    size_t count = 0;
    for (uint32_t i = 0; i < result->size_count; i++) {
        if (sensor->column_of_size[i] == KJ_NONE)
            continue;
        portions[count++] = (struct kj_portion){i, 1};
        gpu_j += sensor->fit.columns[sensor->column_of_size[i]].above_idle_j;
    }
    struct kj_energy kernels = kj_energy_of(result, portions, count);
    double margin_j = fmax(kernels.high_j - kernels.joules, kernels.joules - kernels.low_j);
    free(portions);
    /* Idle power is known from the idle time, and counts through all of the run. */
    double idle_margin_j = hypot(margin_j, cpu_margin_j);
    split->cpu = around(cpu_j, cpu_margin_j, total_j);
    split->gpu = split->idle = KJ_UNKNOWN_ENERGY;
    if (!isnan(gpu_j)) {
        split->gpu = around(gpu_j, idle_margin_j, total_j);
        split->idle = around(fmax(0, total_j - cpu_j - gpu_j), idle_margin_j, total_j);
    }
}

/* Whether a sensor that covers the CPU is the only one to cover the GPU. */
static bool is_sole_cover(const struct kj_result *result, uint32_t sensor)
{
    for (uint32_t i = 0; i < result->sensor_count; i++) {
        const struct kj_sensor_use *use = &result->uses[i];
        enum kj_scope scope = use->info->scope;
        bool shared =
            use->verdict == KJ_COUNTED &&
            (scope == KJ_SCOPE_PACKAGE || scope == KJ_SCOPE_SYSTEM || scope == KJ_SCOPE_UNKNOWN);
        if (shared != (i == sensor) ||
            (use->readable && (scope == KJ_SCOPE_GPU || scope == KJ_SCOPE_BOARD)))
            return false;
    }
    return true;
}

static void warn_inseparable(struct kj_result *result, const struct kj_split *split)
{
    const char *name = result->uses[split->sensor].info->name;
    if (split->by_kernels)
        kj_warn(
            result,
            "kerjoule cannot tell the CPU's part of %s from the kernels', because the CPU's load "
            "moved together with them or hardly at all, as when a thread spins in clFinish. The "
            "intervals allow for that. Run `kerjoule calibrate` once to vary them apart.",
            name);
    else
        kj_warn(result,
                "kerjoule cannot tell the GPU's part of %s, because the GPU's load was too slight, "
                "too even or too like the CPU's. Log again while the GPU works and rests on its "
                "own, or use `kerjoule calibrate` and `kerjoule run`.",
                name);
}

void kj_split_sensors(struct kj_result *result)
{
    for (uint32_t i = 0; i < result->sensor_count; i++) {
        const struct kj_sensor_row *sensor = &result->sensors[i];
        struct kj_split split = {.sensor = i, .duration_s = result->duration_s};
        if (sensor->fitted && sensor->host_load)
            split_by_kernels(result, &split);
        else if (result->kernel_count || result->uses[i].verdict != KJ_COUNTED ||
                 !is_sole_cover(result, i) || !kj_split_by_loads(result, &split))
            continue;
        if (!split.separable)
            warn_inseparable(result, &split);
        *KJ_APPEND(result->splits, result->split_count) = split;
    }
}

const struct kj_split *kj_split_of(const struct kj_result *result, uint32_t sensor)
{
    for (size_t i = 0; i < result->split_count; i++)
        if (result->splits[i].sensor == sensor)
            return &result->splits[i];
    return NULL;
}
