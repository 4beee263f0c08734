#include "analysis/energy.h"
#include "analysis/logs/shape.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

struct kj_shape kj_shape_of_series(const struct kj_series *series)
{
    struct kj_time_range extent = {series->readings[0].time_s,
                                   series->readings[series->reading_count - 1].time_s};
    return (struct kj_shape){NULL, series, extent,
                             (extent.to_s - extent.from_s) / (double)series->reading_count};
}

struct kj_shape kj_shape_of_launches(const struct kj_recording *recording)
{
    struct kj_time_range extent = {recording->launches[0].start_s, recording->launches[0].end_s};
    for (size_t i = 1; i < recording->launch_count; i++)
        extent.to_s = fmax(extent.to_s, recording->launches[i].end_s);
    return (struct kj_shape){recording, NULL, extent, 0};
}

/* Adds a level that holds for a time. Kept as changes from bin to bin, so that its length costs
 * nothing; `changes` has two more elements than the grid. */
static void add_level(double *changes, struct kj_grid grid, double from_s, double to_s,
                      double level)
{
    double ends[] = {(from_s - grid.from_s) / grid.bin_s, (to_s - grid.from_s) / grid.bin_s};
    for (int i = 0; i < 2; i++, level = -level) {
        double at = ends[i] > 0 ? fmin(ends[i], (double)grid.count) : 0;
        size_t bin = (size_t)at;
        changes[bin] += level * (1 - (at - (double)bin));
        changes[bin + 1] += level * (at - (double)bin);
    }
}

static void sum_changes(const double *changes, size_t count, double *bins)
{
    for (size_t i = 0; i < count; i++)
        bins[i] = changes[i] + (i ? bins[i - 1] : 0);
}

/* What is unknown takes the last known value, so that it makes no edge. */
static void bin_series(const struct kj_shape *shape, struct kj_grid grid, double *bins)
{
    const struct kj_series *series = shape->series;
    struct kj_integrator integrator = kj_integrator_for(&series->info, shape->spacing_s);
    double *changes = KJ_NEW(double, grid.count + 2), from_s = -INFINITY, level = 0;
    for (size_t i = 0; i < series->reading_count; i++) {
        struct kj_step step;
        if (!kj_integrate(&integrator, series->readings[i], &step) || step.unknown)
            continue;
        level = (step.from_w + step.to_w) / 2;
        add_level(changes, grid, from_s, step.to_s, level);
        from_s = step.to_s;
    }
    add_level(changes, grid, from_s, INFINITY, level);
    sum_changes(changes, grid.count, bins);
    free(changes);
}

static size_t *assign_rows(const struct kj_recording *recording, struct kj_grid grid, size_t rows)
{
    size_t *row_of_kind = KJ_NEW(size_t, recording->kind_count);
    double *time_s = KJ_NEW(double, recording->kind_count),
           to_s = grid.from_s + grid.bin_s * (double)grid.count;
    for (const struct kj_launch *launch = recording->launches;
         rows > 1 && launch < recording->launches + recording->launch_count; launch++)
        time_s[launch->kind] +=
            fmax(0, fmin(launch->end_s, to_s) - fmax(launch->start_s, grid.from_s));
    for (size_t kind = 0; kind < recording->kind_count; kind++)
        row_of_kind[kind] = rows - 1;
    for (size_t row = 0; row + 1 < rows; row++) {
        size_t longest = 0;
        for (size_t kind = 0; kind < recording->kind_count; kind++)
            longest = time_s[kind] > time_s[longest] ? kind : longest;
        if (time_s[longest] > 0)
            row_of_kind[longest] = row;
        time_s[longest] = 0;
    }
    free(time_s);
    return row_of_kind;
}

static void bin_launches(const struct kj_recording *recording, struct kj_grid grid, size_t rows,
                         double *bins)
{
    size_t *row_of_kind = assign_rows(recording, grid, rows), stride = grid.count + 2;
    double *changes = KJ_NEW(double, rows *stride);
    for (const struct kj_launch *launch = recording->launches;
         launch < recording->launches + recording->launch_count; launch++)
        add_level(changes + row_of_kind[launch->kind] * stride, grid, launch->start_s,
                  launch->end_s, 1);
    for (size_t row = 0; row < rows; row++)
        sum_changes(changes + row * stride, grid.count, bins + row * grid.count);
    for (size_t i = 0; i < rows * grid.count; i++)
        bins[i] = bins[i] < 1e-9 ? 0 : fmin(bins[i], 1); /* rounding, and launches side by side */
    free(changes);
    free(row_of_kind);
}

double *kj_shape_bins(const struct kj_shape *shape, struct kj_grid grid, size_t rows)
{
    double *bins = KJ_NEW(double, rows *grid.count);
    if (shape->series)
        bin_series(shape, grid, bins);
    else
        bin_launches(shape->recording, grid, rows, bins);
    return bins;
}
