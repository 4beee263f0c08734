/* Poses the fit for each sensor that measures a device with kernels. */
#include "analysis/split/host_load.h"
#include "analysis/steps.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MANY_DEVICES = 8 };

struct columns {
    struct kj_fit_column *items;
    uint32_t *of_kind;
    size_t count;
    /* Among many devices, a copy of the launches that the sensor sees; else NULL. */
    struct kj_launch *launches;
    size_t launch_count;
};

struct progress {
    const struct kj_analysis_options *options;
    size_t done, fits;
};

static void report_progress(void *context, double done)
{
    const struct progress *progress = context;
    if (progress->options->progress)
        progress->options->progress(progress->options->context,
                                    ((double)progress->done + done) / (double)progress->fits);
}

static uint32_t add_column(struct columns *columns, bool new_family, enum kj_activity activity)
{
    uint32_t family = columns->count ? columns->items[columns->count - 1].family + new_family : 0;
    *KJ_APPEND(columns->items, columns->count) =
        (struct kj_fit_column){.family = family, .activity = activity};
    return (uint32_t)columns->count - 1;
}

/* Kernels that ran only outside the selection still shape the readings beside it, so together
 * they get a last column. */
static struct columns list_columns(struct kj_result *result, uint32_t index)
{
    const struct kj_recording *recording = result->recording;
    struct kj_sensor_row *sensor = &result->sensors[index];
    struct columns columns = {.of_kind = KJ_NEW(uint32_t, recording->kind_count)};
    sensor->column_of_size = KJ_NEW(uint32_t, result->size_count);
    for (uint32_t i = 0; i < result->size_count; i++) {
        const struct kj_kernel_row *kernel = &result->kernels[result->sizes[i].kernel];
        sensor->column_of_size[i] =
            kj_measures_device(&result->devices[kernel->device], index)
                ? add_column(&columns, i == kernel->first_size, kernel->activity)
                : KJ_NONE;
    }
    for (size_t i = 0; i < recording->kind_count; i++) {
        uint32_t size = result->size_of_kind[i];
        columns.of_kind[i] = size == KJ_NONE ? KJ_NONE : sensor->column_of_size[size];
    }
    bool *seen = KJ_NEW(bool, recording->kind_count);
    for (size_t i = 0; i < recording->kind_count; i++)
        seen[i] = kj_measures_device(
            &result->devices[result->device_of[recording->kinds[i].device]], index);
    uint32_t others = KJ_NONE;
    for (size_t i = 0; i < recording->launch_count; i++) {
        uint32_t kind = recording->launches[i].kind;
        if (!seen[kind])
            continue;
        if (result->device_count >= MANY_DEVICES)
            *KJ_APPEND(columns.launches, columns.launch_count) = recording->launches[i];
        if (columns.of_kind[kind] != KJ_NONE)
            continue;
        if (others == KJ_NONE)
            others = add_column(&columns, true, KJ_KERNEL);
        columns.of_kind[kind] = others;
    }
    free(seen);
    sensor->column_count = columns.count;
    return columns;
}

static struct kj_time_range context_range(const struct kj_result *result, uint32_t sensor)
{
    struct kj_time_range range = {NAN, NAN};
    for (size_t i = 0; i < result->device_count; i++) {
        const struct kj_device_row *device = &result->devices[i];
        if (kj_measures_device(device, sensor) && !isnan(device->opened_s))
            range = (struct kj_time_range){fmin(range.from_s, device->opened_s),
                                           fmax(range.to_s, device->closed_s)};
    }
    return range;
}

static double idle_time_s(const struct kj_result *result, const struct kj_fit_problem *problem)
{
    struct kj_time_range window = problem->window;
    double busy_s = 0, until_s = window.from_s;
    for (size_t i = 0; i < problem->launch_count; i++) {
        const struct kj_launch *launch = &problem->launches[i];
        double from_s = fmax(until_s, launch->start_s);
        double to_s = fmin(window.to_s, launch->end_s);
        if (problem->column_of_kind[launch->kind] == KJ_NONE || to_s <= from_s)
            continue;
        busy_s += to_s - from_s - kj_ranges_overlap_s(&result->gaps, from_s, to_s);
        until_s = to_s;
    }
    double gaps_s = kj_ranges_overlap_s(&result->gaps, window.from_s, window.to_s);
    return fmax(0, window.to_s - window.from_s - gaps_s - busy_s);
}

static void fit_sensor(struct kj_result *result, uint32_t index, struct progress *progress)
{
    struct kj_sensor_row *sensor = &result->sensors[index];
    const struct kj_sensor_info *info = &sensor->series->info;
    struct columns columns = list_columns(result, index);
    sensor->readings = kj_power_readings(&sensor->ledger, info, &sensor->reading_count);
    sensor->host_load = kj_host_load_for(result, index);
    struct kj_fit_problem problem = {
        .readings = sensor->readings,
        .reading_count = sensor->reading_count,
        .launches = columns.launches ? columns.launches : result->recording->launches,
        .launch_count = columns.launches ? columns.launch_count : result->recording->launch_count,
        .column_of_kind = columns.of_kind,
        .columns = columns.items,
        .column_count = columns.count,
        .covariates = sensor->host_load ? sensor->host_load->covariates : NULL,
        .covariate_count = sensor->host_load ? sensor->host_load->count : 0,
        .window = sensor->window,
        .gaps = result->gaps.items,
        .gap_count = result->gaps.count,
        .total_j = sensor->accounted_j,
        .context = context_range(result, index),
        .response = sensor->response,
        .limit_w = info->limit_w > 0 ? info->limit_w : NAN,
        .progress = report_progress,
        .progress_context = progress,
    };
    sensor->idle_s = idle_time_s(result, &problem);
    struct kj_error cause;
    sensor->fitted = kj_fit_power(&problem, &sensor->fit, &cause);
    if (sensor->fitted && kj_adopt_fitted_lag(result, index)) { /* the total bounds the kernels */
        problem.total_j = sensor->accounted_j;
        problem.progress = NULL;
        kj_fit_free(&sensor->fit);
        sensor->fitted = kj_fit_power(&problem, &sensor->fit, &cause);
    }
    if (!sensor->fitted)
        kj_warn(result,
                "The kernels on %s have no energy: %s. Run the program for longer, or check that "
                "the readings and the kernels cover the same time.",
                info->name, cause.text);
    free(columns.items);
    free(columns.launches);
    free(columns.of_kind);
}

static bool needs_fit(const struct kj_result *result, uint32_t sensor)
{
    for (size_t i = 0; i < result->device_count; i++)
        if (kj_measures_device(&result->devices[i], sensor))
            return !isnan(result->sensors[sensor].accounted_j);
    return false;
}

void kj_fit_sensors(struct kj_result *result, const struct kj_analysis_options *options)
{
    struct progress progress = {.options = options};
    for (uint32_t i = 0; i < result->sensor_count; i++)
        progress.fits += needs_fit(result, i);
    for (uint32_t i = 0; i < result->sensor_count; i++) {
        if (needs_fit(result, i)) {
            fit_sensor(result, i, &progress);
            progress.done++;
        }
    }
}
