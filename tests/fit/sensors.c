/* What simulated sensors make of the true power. */
#include "simulator.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PROFILE(delay, lag, window, hz, snapshot)                                                  \
    {                                                                                              \
        delay, lag, window, hz, snapshot, .converter_range_hz = NAN                                \
    }
#define UNKNOWN PROFILE(NAN, NAN, NAN, NAN, NAN)

const struct sim_sensor sim_sensors[] = {
    {"exact counter", 0.005, .counter = true, .polled = true, .profile = PROFILE(0, 0, 0, 0, NAN)},
    {"fast counter", 0.01, 0.0005, .counter = true, .polled = true, .late_share = 0.2,
     .noise = 0.05, .profile = PROFILE(0.0005, 0, 0, 0, NAN)},
    {"slow counter", 0.1, 0.003, 0.013, .counter = true, .late_share = 0.3, .noise = 0.02,
     .profile = UNKNOWN},
    {"snapshots", 0.02, 0.0034, 0.0128, .converter_hz = 1231, .snapshot_s = 140e-6,
     .late_share = 0.25, .noise = 0.01, .step = 0.003,
     .profile = PROFILE(0.00335, 0.01285, 0, 1226, 130e-6)},
    {"lag", 0.02, 0.004, 0.03, .late_share = 0.1, .noise = 0.03, .profile = UNKNOWN},
    {"part-time window", 0.1, 0.005, .window_s = 0.025, .noise = 0.02, .profile = UNKNOWN},
    {"long average", 0.1, 0.01, 0.01, 1, .noise = 0.01, .profile = PROFILE(NAN, NAN, 1, NAN, NAN)},
    {"coarse steps", 0.035, .window_s = 0.035, .noise = 0.02, .step = 0.1,
     .profile = PROFILE(NAN, 0, NAN, 0, NAN)},
    /* These differ from anything that the fit can model, or from what their profile says. */
    {"two lags", 0.02, 0.002, 0.02, .second_lag_s = 0.015, .noise = 0.02, .profile = UNKNOWN},
    {"creeping", 0.05, 0.01, 0.02, .slow_share = 0.05, .slow_lag_s = 0.3, .noise = 0.02,
     .profile = UNKNOWN},
    {"bent gain", 0.02, 0.004, 0.013, .noise = 0.02, .bend = 0.004, .profile = UNKNOWN},
    {"wrong profile", 0.02, 0.01, 0.005, 0.04, .noise = 0.02,
     .profile = PROFILE(0.00335, 0.01285, 0, 1226, 130e-6)},
    {"unknown converter", 0.025, 0.002, 0.02, .converter_hz = 730, .snapshot_s = 300e-6,
     .noise = 0.01, .profile = UNKNOWN},
};
const size_t sim_sensor_count = KJ_COUNT(sim_sensors);

const struct sim_sensor *sim_sensor_named(const char *name)
{
    for (size_t i = 0; i < sim_sensor_count; i++)
        if (strcmp(sim_sensors[i].name, name) == 0)
            return &sim_sensors[i];
    abort();
}

/* Passes a share of the signal through a first-order lag. */
static void lag(struct sim_grid *grid, double lag_s, double share)
{
    double keep = lag_s > 0 ? exp(-grid->cell_s / lag_s) : 0, state = grid->watts[0];
    for (size_t i = 0; lag_s > 0 && i < grid->count; i++) {
        double before = state;
        state = keep * state + (1 - keep) * grid->watts[i];
        grid->watts[i] += share * ((before + state) / 2 - grid->watts[i]);
    }
}

static double *accumulate(const struct sim_grid *grid)
{
    double *sums = KJ_NEW(double, grid->count + 2);
    for (size_t i = 0; i <= grid->count; i++)
        sums[i + 1] = sums[i] + grid->watts[i < grid->count ? i : i - 1];
    return sums;
}

/* The first cell's power stands for all time before it. */
static double sum_until(const struct sim_grid *grid, const double *sums, double time_s)
{
    double at = time_s / grid->cell_s;
    size_t cell = (size_t)kj_clamp(at, 0, (double)grid->count);
    return (sums[cell] + (at - (double)cell) * (sums[cell + 1] - sums[cell])) * grid->cell_s;
}

static double mean_over(const struct sim_grid *grid, const double *sums, double from_s, double to_s)
{
    return (sum_until(grid, sums, to_s) - sum_until(grid, sums, from_s)) / (to_s - from_s);
}

/* A digital filter fed with snapshots, on a clock that slows by 0.1 Hz over ten seconds. */
static void convert(struct sim_grid *grid, const struct sim_sensor *sensor, uint64_t *seed)
{
    lag(grid, 50e-6, 0.45);
    double *sums = accumulate(grid), state = grid->watts[0];
    double hz = sensor->converter_hz + sim_between(seed, -10, 10),
           tick_s = sim_between(seed, 0, 1 / hz);
    double keep = exp(-1 / (hz * sensor->lag_s));
    for (size_t i = 0; i < grid->count; i++) {
        if ((double)i * grid->cell_s >= tick_s) {
            double half_s = sensor->snapshot_s / 2;
            state =
                keep * state + (1 - keep) * mean_over(grid, sums, tick_s - half_s, tick_s + half_s);
            tick_s += 1 / (hz - 0.1 * (1 - exp(-tick_s / 10)));
        }
        grid->watts[i] = state;
    }
    free(sums);
}

static void filter(struct sim_grid *grid, const struct sim_sensor *sensor, double idle_w,
                   uint64_t *seed)
{
    /* The bend leaves the mean as it is, since the sensor's overall gain is not the fit's matter.
     */
    double mean_w = 0, square_w2 = 1e-30;
    for (size_t i = 0; sensor->bend && i < grid->count; i++) {
        mean_w += grid->watts[i] - idle_w;
        square_w2 += kj_square(grid->watts[i] - idle_w);
    }
    for (size_t i = 0; sensor->bend && i < grid->count; i++)
        grid->watts[i] += sensor->bend * (grid->watts[i] - idle_w) *
                          (grid->watts[i] - idle_w - square_w2 / mean_w) / idle_w;
    if (sensor->converter_hz)
        convert(grid, sensor, seed);
    else
        lag(grid, sensor->lag_s, 1);
    lag(grid, sensor->second_lag_s, 1);
    lag(grid, sensor->slow_lag_s, sensor->slow_share);
}

void sim_sense(struct sim_run *run, const struct sim_sensor *sensor, double idle_w, uint64_t *seed,
               struct sim_grid *grid)
{
    filter(grid, sensor, idle_w, seed);
    double *sums = accumulate(grid), last_s = 0, last_stamp_s = 0;
    double first_s = sim_between(seed, 0.5, 1) * sensor->period_s;
    size_t count = (size_t)(((double)grid->count * grid->cell_s - first_s) / sensor->period_s) + 1;
    run->readings = KJ_NEW(struct kj_power_reading, count);
    run->problem.reading_count = count;
    for (size_t i = 0; i < count; i++) {
        double late = kj_random_uniform(seed) < sensor->late_share
                          ? 0.7 * pow(kj_random_uniform(seed), 3)
                          : 0;
        double stamp_s = first_s + ((double)i + late) * sensor->period_s;
        double time_s = stamp_s - (sensor->polled ? 0 : late * (1 - late) * sensor->period_s);
        double width_s = sensor->counter ? time_s - last_s : fmax(sensor->window_s, grid->cell_s);
        double to_s = time_s - sensor->delay_s, watts = mean_over(grid, sums, to_s - width_s, to_s);
        watts += sensor->noise * idle_w * kj_random_normal(seed);
        if (sensor->step)
            watts = round(watts / (sensor->step * idle_w)) * sensor->step * idle_w;
        double span_s = sensor->counter ? stamp_s - last_stamp_s : 0;
        run->readings[i] = (struct kj_power_reading){
            stamp_s, sensor->counter ? watts * width_s / span_s : watts, span_s};
        last_s = time_s;
        last_stamp_s = stamp_s;
    }
    free(sums);
}
