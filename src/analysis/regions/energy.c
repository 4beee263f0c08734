#include "analysis/regions/energy.h"

#include "analysis/regions/fit.h"
#include "analysis/regions/readings.h"
#include "analysis/split/host_load.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* The widths of intervals, relative to their energy, up to which a figure counts as resolved. */
static const double MEASURED_WIDTH = 0.06, SEPARATE_WIDTH = 0.5;
/* A board's idle power moves by about this much with its clocks and temperature. */
static const double IDLE_DRIFT = 0.05;

struct counted {
    uint32_t sensor;
    struct kj_gauge gauge;
    bool explained;            /* the fit says what it drew at any moment */
    double outside_j, doubt_j; /* what its kernels leave, and how sure that is */
};

struct kj_assessor {
    const struct kj_result *result;
    const struct kj_launch_index *index;
    struct counted *counted;
    size_t count;
    bool any_explained;
    struct kj_region_fits *fits;
    struct kj_size_sums running;
    struct kj_portion *portions;
    double *busy_s; /* per sensor */
};

static bool is_explained(const struct kj_result *result, uint32_t device)
{
    const struct kj_device_row *row = &result->devices[device];
    for (size_t i = 0; i < row->sensor_count; i++)
        if (result->uses[row->sensors[i]].verdict != KJ_COUNTED ||
            !result->sensors[row->sensors[i]].fitted)
            return false;
    return row->sensor_count;
}

static void take_stock(struct kj_assessor *assessor, struct counted *counted)
{
    const struct kj_result *result = assessor->result;
    const struct kj_sensor_row *sensor = &result->sensors[counted->sensor];
    size_t count = 0;
    counted->outside_j = sensor->accounted_j;
    for (uint32_t size = 0; sensor->fitted && size < result->size_count; size++) {
        uint32_t column = sensor->column_of_size[size];
        if (column == KJ_NONE)
            continue;
        if (!is_explained(result, kj_device_of_size(result, size)))
            return;
        assessor->portions[count++] = (struct kj_portion){size, 1};
        counted->outside_j -= sensor->fit.columns[column].energy_j;
    }
    struct kj_energy kernels = kj_energy_of(result, assessor->portions, count);
    counted->doubt_j = (kernels.high_j - kernels.low_j) / 2;
    counted->explained = !isnan(counted->doubt_j);
    assessor->any_explained |= counted->explained;
}

struct kj_assessor *kj_assessor_new(const struct kj_result *result,
                                    const struct kj_launch_index *index)
{
    struct kj_assessor *assessor = KJ_NEW(struct kj_assessor, 1);
    *assessor = (struct kj_assessor){.result = result,
                                     .index = index,
                                     .fits = kj_region_fits_new(result),
                                     .running = kj_size_sums_new(result),
                                     .portions = KJ_NEW(struct kj_portion, result->size_count),
                                     .busy_s = KJ_NEW(double, result->sensor_count)};
    for (uint32_t i = 0; i < result->sensor_count; i++) {
        if (result->uses[i].verdict != KJ_COUNTED)
            continue;
        struct counted *counted = KJ_APPEND(assessor->counted, assessor->count);
        *counted = (struct counted){.sensor = i, .gauge = kj_gauge_of(result, i)};
        take_stock(assessor, counted);
    }
    return assessor;
}

void kj_assessor_free(struct kj_assessor *assessor)
{
    kj_size_sums_free(&assessor->running);
    kj_region_fits_free(assessor->fits);
    free(assessor->counted);
    free(assessor->portions);
    free(assessor->busy_s);
    free(assessor);
}

/* What a sensor drew, other than for kernels, within some time. A board then idles. But the host's
 * own work may lie anywhere, so of its energy only the sum is known. */
static struct kj_energy between_kernels(const struct kj_assessor *assessor,
                                        const struct counted *counted, double time_s)
{
    const struct kj_sensor_row *sensor = &assessor->result->sensors[counted->sensor];
    const struct kj_gauge *gauge = &counted->gauge;
    double idle_s = kj_clamp(time_s - assessor->busy_s[counted->sensor], 0, sensor->idle_s);
    double doubt_j = idle_s > 0 ? counted->doubt_j * idle_s / sensor->idle_s : 0;
    enum kj_scope scope = sensor->series->info.scope;
    if ((scope == KJ_SCOPE_BOARD || scope == KJ_SCOPE_GPU) && !isnan(gauge->idle_w)) {
        double joules = gauge->idle_w * idle_s;
        doubt_j += IDLE_DRIFT * joules;
        return (struct kj_energy){joules, fmax(0, joules - doubt_j), joules + doubt_j};
    }
    double base_j = gauge->floor_w * idle_s;
    double host_j = fmax(0, counted->outside_j - gauge->floor_w * sensor->idle_s);
    double inside_s = sensor->host_load ? time_s : idle_s;
    double whole_s = sensor->host_load ? assessor->result->duration_s : sensor->idle_s;
    if (inside_s <= 0)
        return (struct kj_energy){0, 0, 0};
    double joules = base_j + host_j * inside_s / whole_s;
    double least_j = base_j + fmax(0, host_j - gauge->ceiling_w * (whole_s - inside_s));
    double most_j = base_j + fmin(host_j, gauge->ceiling_w * inside_s);
    return (struct kj_energy){joules, fmax(0, fmin(joules, least_j) - doubt_j),
                              fmax(joules, most_j) + doubt_j};
}

static struct kj_energy by_fit(struct kj_assessor *assessor, double time_s)
{
    const struct kj_result *result = assessor->result;
    size_t count = 0;
    for (size_t i = 0; i < assessor->running.count; i++) {
        uint32_t size = assessor->running.listed[i];
        if (is_explained(result, kj_device_of_size(result, size)))
            assessor->portions[count++] = kj_portion_of(result, &assessor->running, size);
    }
    struct kj_energy sum = {0, 0, 0};
    if (count)
        sum = kj_energy_of(result, assessor->portions, count);
    for (size_t i = 0; i < assessor->count; i++)
        if (assessor->counted[i].explained)
            sum = kj_energy_sum(sum, between_kernels(assessor, &assessor->counted[i], time_s));
    return sum;
}

static double width(struct kj_energy energy)
{
    return energy.high_j - energy.low_j;
}

static bool is_resolved(struct kj_energy energy)
{
    return width(energy) <= MEASURED_WIDTH * energy.joules;
}

/* The readings have the last word, since a kernel's power may differ from region to region. */
static bool refine(struct kj_energy *read, struct kj_energy fitted)
{
    if (is_resolved(*read) || !(width(fitted) < width(*read)) || fitted.high_j < read->low_j ||
        fitted.low_j > read->high_j)
        return false;
    /* A fit that wide comes from its assumptions more than from the readings, so theirs stand. */
    if (width(fitted) > SEPARATE_WIDTH * fitted.joules)
        read->joules = kj_clamp(fitted.joules, read->low_j, read->high_j);
    else
        *read = fitted;
    return true;
}

struct kj_stretch_energy kj_assess(struct kj_assessor *assessor, uint32_t row,
                                   const struct kj_ranges *ranges)
{
    struct kj_stretch_energy found = {.energy = KJ_UNKNOWN_ENERGY, .above_idle_j = NAN};
    kj_size_sums_clear(&assessor->running);
    kj_sum_running(assessor->index, ranges, &assessor->running, assessor->busy_s);
    for (size_t i = 0; i < assessor->running.count; i++)
        found.running_s += assessor->running.of_size[assessor->running.listed[i]].known_s;
    if (!assessor->count || !ranges->count)
        return found;
    double time_s = kj_ranges_overlap_s(ranges, -INFINITY, INFINITY), idle_w = 0;
    struct kj_energy explained = {0, 0, 0}, others = {0, 0, 0};
    found.basis = KJ_MEASURED;
    for (size_t i = 0; i < assessor->count; i++) {
        const struct counted *counted = &assessor->counted[i];
        struct kj_energy read = kj_gauge_energy(&counted->gauge, ranges);
        if (!counted->explained && !is_resolved(read) &&
            refine(&read, kj_fitted_region_energy(assessor->fits, counted->sensor, row)))
            found.basis = KJ_FITTED;
        struct kj_energy *sum = counted->explained ? &explained : &others;
        *sum = kj_energy_sum(*sum, read);
        idle_w += counted->gauge.idle_w;
    }
    if (assessor->any_explained) {
        struct kj_energy fitted = by_fit(assessor, time_s);
        if (refine(&explained, fitted))
            found.basis = KJ_FITTED;
        else if (!isnan(fitted.joules))
            found.unexplained_j =
                kj_clamp(fitted.joules, explained.low_j, explained.high_j) - fitted.joules;
    }
    found.energy = kj_energy_sum(explained, others);
    found.above_idle_j = found.energy.joules - idle_w * time_s;
    if (width(found.energy) > SEPARATE_WIDTH * found.energy.joules)
        found.basis = KJ_SHARED;
    return found;
}
