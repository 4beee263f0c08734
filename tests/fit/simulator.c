#include "simulator.h"

#include "analysis/fit/numbers.h"
#include "analysis/statistics.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

double sim_between(uint64_t *seed, double low, double high)
{
    return low + (high - low) * kj_random_uniform(seed);
}

void sim_run_make(struct sim_run *run, const struct sim_sensor *sensor,
                  const struct sim_program *program, uint64_t seed)
{
    double length_s = program->work_s + 2 * program->rest_s;
    *run = (struct sim_run){.problem = {.window = {0, length_s},
                                        .context = {NAN, NAN},
                                        .response = sensor->profile,
                                        .limit_w = NAN}};
    struct sim_grid grid = {.cell_s = sensor->converter_hz ? sensor->snapshot_s / 6
                                                           : sensor->period_s / 100};
    grid.count = (size_t)(length_s / grid.cell_s) + 1;
    grid.watts = KJ_NEW(double, grid.count + 1);
    sim_play(run, program, &seed, &grid);
    for (size_t i = 0; i < grid.count; i++)
        run->problem.total_j += grid.watts[i] * grid.cell_s;
    sim_sense(run, sensor, program->idle_w, &seed, &grid);
    free(grid.watts);
    run->problem.launches = run->launches;
    run->problem.readings = run->readings;
    run->problem.columns = run->columns;
    run->problem.column_of_kind = run->column_of_kind;
}

void sim_run_free(struct sim_run *run)
{
    free(run->launches);
    free(run->readings);
    free(run->columns);
    free(run->column_of_kind);
    free(run->host_steps);
    free(run->extra_w);
    free(run->true_j);
}

struct sim_interval sim_interval_of(const struct sim_run *run, const struct kj_fit *fit,
                                    size_t first, size_t count)
{
    double *sums_j = KJ_NEW(double, fit->draw_count);
    for (size_t draw = 0; draw < fit->draw_count; draw++)
        for (size_t i = first; i < first + count; i++)
            sums_j[draw] += fit->draws[draw * run->problem.column_count + i];
    kj_sort_values(sums_j, fit->draw_count);
    struct sim_interval interval = {kj_sorted_quantile(sums_j, fit->draw_count, 0.025),
                                    kj_sorted_quantile(sums_j, fit->draw_count, 0.975)};
    free(sums_j);
    return interval;
}
