#include "analysis/logs/stretches.h"

#include "analysis/energy.h"
#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 6, FEWEST_CELLS = 24, MOST_BINS = 8192 };
static const double SHORTEST_BIN_S = 5e-4, SHORTEST_CELL_S = 0.02;
/* The share of a stretch's variance below which a better fit proves nothing. */
static const double LEAST_UNEXPLAINED = 0.002;

/* The readings near a launch, in order. Only they can show drift. */
struct telling {
    const struct kj_reading *reading, *end;
    const struct kj_launch *launch, *launches_end;
    double near_s;
};

/* Passes up to `count` of them and stops at the next. Returns how many it passed. */
static size_t pass_readings(struct telling *telling, size_t count)
{
    size_t passed = 0;
    for (; telling->reading < telling->end; telling->reading++) {
        double time_s = telling->reading->time_s;
        while (telling->launch + 1 < telling->launches_end &&
               telling->launch->end_s < time_s - telling->near_s)
            telling->launch++;
        if (time_s < telling->launch->start_s - telling->near_s ||
            time_s > telling->launch->end_s + telling->near_s)
            continue;
        if (passed == count)
            break;
        passed++;
    }
    return passed;
}

/* False if too many of the readings are missing. */
static bool fill_cells(struct kj_stretch *stretch, const struct kj_shape *log,
                       const struct kj_reading *first, size_t cells, size_t per_cell)
{
    const struct kj_series *series = log->series;
    struct kj_integrator integrator = kj_integrator_for(&series->info, log->spacing_s);
    bool intervals = kj_reads_intervals(&series->info);
    double time_s = 0, watts = 0, mean_w = 0;
    for (size_t i = 0, taken = 0; i <= cells * per_cell && stretch->cell_count < cells; i++) {
        struct kj_step step;
        if (!kj_integrate(&integrator, first[i], &step) || step.unknown)
            continue;
        time_s += intervals ? (step.from_s + step.to_s) / 2 : step.to_s;
        watts += step.to_w;
        if (++taken % per_cell)
            continue;
        stretch->time_s[stretch->cell_count] = time_s / (double)per_cell;
        mean_w += stretch->watts[stretch->cell_count++] = watts / (double)per_cell;
        time_s = watts = 0;
    }
    stretch->cell_s = intervals || per_cell > 1 ? (double)per_cell * log->spacing_s : 0;
    for (size_t i = 0; i < stretch->cell_count; i++) {
        stretch->watts[i] -= mean_w / (double)stretch->cell_count;
        stretch->squares += kj_square(stretch->watts[i]);
    }
    return 4 * stretch->cell_count > 3 * cells && stretch->squares > kj_square(1e-9 * mean_w);
}

/* `rest` holds the launches that no earlier stretch has left behind. False if none is near. */
static bool add_up_busy_time(struct kj_stretch *stretch, struct kj_recording *rest, double reach_s)
{
    double from_s = stretch->time_s[0] - stretch->cell_s - reach_s,
           to_s = stretch->time_s[stretch->cell_count - 1] + stretch->cell_s + reach_s;
    for (; rest->launch_count && rest->launches->end_s < from_s; rest->launch_count--)
        rest->launches++;
    struct kj_recording near = *rest;
    for (near.launch_count = 0;
         near.launch_count < rest->launch_count && near.launches[near.launch_count].start_s < to_s;)
        near.launch_count++;
    if (!near.launch_count)
        return false;
    stretch->launches_per_s = (double)near.launch_count / (to_s - from_s);
    double bin_s = fmax(SHORTEST_BIN_S, (to_s - from_s) / MOST_BINS);
    size_t count = (size_t)((to_s - from_s) / bin_s) + 1;
    stretch->grid = (struct kj_grid){from_s, bin_s, count};
    double *bins = kj_shape_bins(&(struct kj_shape){.recording = &near}, stretch->grid, ROWS);
    stretch->busy = KJ_NEW(double, (count + 1) * ROWS);
    for (size_t i = 0; i < count * ROWS; i++)
        stretch->busy[i + ROWS] = stretch->busy[i] + bins[i % ROWS * count + i / ROWS] * bin_s;
    free(bins);
    return true;
}

struct kj_stretches *kj_take_stretches(const struct kj_shape *log, const struct kj_shape *kernels,
                                       double reach_s)
{
    struct kj_stretches *stretches = KJ_NEW(struct kj_stretches, 1);
    struct kj_recording rest = *kernels->recording;
    struct telling telling = {log->series->readings,
                              log->series->readings + log->series->reading_count, rest.launches,
                              rest.launches + rest.launch_count, reach_s},
                   counted = telling;
    size_t readings = pass_readings(&counted, SIZE_MAX);
    if (readings <= FEWEST_CELLS)
        return stretches;
    size_t steps = readings - 1, share = steps / KJ_MOST_STRETCHES,
           cells = (size_t)kj_clamp((double)share, FEWEST_CELLS, KJ_MOST_CELLS),
           count = share < cells ? steps / cells : KJ_MOST_STRETCHES, slot = steps / count;
    /* A fast log is thinned, so that a stretch spans many launches. */
    double launch_s = (double)readings * log->spacing_s / (double)rest.launch_count;
    size_t most_per_cell = slot / cells,
           per_cell = (size_t)kj_clamp(fmax(launch_s / 2, SHORTEST_CELL_S) / log->spacing_s, 1,
                                       (double)most_per_cell);
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        /* Evenly spaced ones would let a loop match with a false drift of a turn from each to the
         * next. */
        size_t skipped = (size_t)(kj_random_uniform(&seed) * (double)(slot - cells * per_cell));
        struct kj_stretch stretch = {0};
        pass_readings(&telling, skipped);
        if (fill_cells(&stretch, log, telling.reading, cells, per_cell) &&
            add_up_busy_time(&stretch, &rest, reach_s))
            stretches->items[stretches->count++] = stretch;
        pass_readings(&telling, slot - skipped);
    }
    return stretches;
}

void kj_free_stretches(struct kj_stretches *stretches)
{
    for (size_t i = 0; i < stretches->count; i++)
        free(stretches->items[i].busy);
    free(stretches);
}

static inline void add_busy_until(const struct kj_stretch *stretch, double at, double weight,
                                  double rows[ROWS])
{
    at = kj_clamp(at, 0, (double)stretch->grid.count - 1e-6);
    int bin = (int)at;
    const double *busy = stretch->busy + (size_t)bin * ROWS;
    double after = weight * (at - bin), before = weight - after;
#pragma GCC unroll 6
    for (size_t i = 0; i < ROWS; i++)
        rows[i] += before * busy[i] + after * busy[i + ROWS];
}

/* By least squares, with a power for each row and one for idle. */
double kj_stretch_misfit(const struct kj_stretch *stretch, struct kj_timing timing)
{
    double per_s = 1 / stretch->grid.bin_s, count = (double)stretch->cell_count,
           window_s = hypot(timing.window_s, stretch->cell_s), half = window_s / 2 * per_s;
    double sums[ROWS] = {0}, along[ROWS] = {0}, matrix[ROWS * ROWS] = {0}, watts[ROWS];
    for (size_t cell = 0; cell < stretch->cell_count; cell++) {
        double time_s = stretch->time_s[cell], rows[ROWS] = {0};
        double at = (time_s + timing.offset_s + timing.drift * (time_s - timing.pivot_s) -
                     stretch->grid.from_s) *
                    per_s;
        add_busy_until(stretch, at + half, 1 / window_s, rows);
        add_busy_until(stretch, at - half, -1 / window_s, rows);
#pragma GCC unroll 6
        for (size_t i = 0; i < ROWS; i++) {
            sums[i] += rows[i];
            along[i] += rows[i] * stretch->watts[cell];
#pragma GCC unroll 6
            for (size_t j = 0; j <= i; j++)
                matrix[i * ROWS + j] += rows[i] * rows[j];
        }
    }
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j <= i; j++)
            matrix[i * ROWS + j] -= sums[i] * sums[j] / count;
        matrix[i * ROWS + i] += 1e-6 * count;
        watts[i] = along[i];
    }
    kj_factor(matrix, ROWS);
    kj_factor_solve(matrix, ROWS, watts);
    double explained = 0;
    for (size_t i = 0; i < ROWS; i++)
        explained += watts[i] * along[i] / stretch->squares;
    return count / 2 * log1p(-(1 - LEAST_UNEXPLAINED) * kj_clamp(explained, 0, 1));
}
