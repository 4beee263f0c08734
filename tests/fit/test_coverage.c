/* 95 % intervals must hold the truth about that often, over every sensor and kind of program.
 * Arguments: the first seed and the number of runs. */
#include "analysis/fit/numbers.h"
#include "analysis/statistics.h"
#include "os/memory.h"
#include "simulator.h"
#include "unit.h"

#include <stdlib.h>

static unsigned long first_seed = 0, runs = 234;

struct score {
    double *errors, *widths;
    size_t count, held;
    size_t far_out; /* off by more than twice the interval's reach */
};

static struct sim_program invent_program(const struct sim_sensor *sensor, enum sim_order order,
                                         uint64_t seed)
{
    bool small = order == SIM_PHASES || kj_random_uniform(&seed) < 0.8;
    double shortest = sensor->converter_hz ? 0.01 : 0.04;
    return (struct sim_program){
        .order = order,
        .kinds = (unsigned)(small ? sim_between(&seed, 2, 7) : sim_between(&seed, 7, 16)),
        .sizes = small ? 1 : 2,
        .launch_s = sensor->period_s * exp(sim_between(&seed, log(shortest), log(2))),
        .work_s = sensor->period_s * sim_between(&seed, 100, 350),
        .rest_s = 15 * sensor->period_s + sensor->window_s,
        .idle_w = exp(sim_between(&seed, log(0.2), log(130))),
        .warming = sim_between(&seed, 0, 0.04),
        .cap = kj_random_uniform(&seed) < 0.25 ? 0.04 : 0,
        .context_share = kj_random_uniform(&seed) < 0.3 ? 0.35 : 0};
}

static void note(struct score *score, double true_j, double energy_j, struct sim_interval interval)
{
    size_t count = score->count;
    *KJ_APPEND(score->errors, count) = fabs(energy_j / true_j - 1);
    *KJ_APPEND(score->widths, score->count) = (interval.high_j - interval.low_j) / 2 / true_j;
    score->held += interval.low_j <= true_j && true_j <= interval.high_j;
    score->far_out +=
        true_j > 2 * interval.high_j - energy_j || true_j < 2 * interval.low_j - energy_j;
}

/* Notes every kernel in each score. The list ends with NULL. */
static void try_program(const struct sim_sensor *sensor, const struct sim_program *program,
                        uint64_t seed, struct score *const *scores)
{
    struct sim_run run;
    struct kj_fit fit;
    struct kj_error error;
    sim_run_make(&run, sensor, program, seed);
    assert_true(kj_fit_power(&run.problem, &fit, &error));
    for (size_t i = 0; i < program->kinds; i++)
        for (size_t j = 0; run.true_j[i] > 0 && scores[j]; j++)
            note(scores[j], run.true_j[i], fit.columns[i].energy_j,
                 sim_interval_of(&run, &fit, i, 1));
    kj_fit_free(&fit);
    sim_run_free(&run);
}

/* Returns the share held. */
static double show(const char *name, struct score *score)
{
    double held = (double)score->held / (double)score->count;
    print_message("%-18s %5zu kernels, %5.1f %% held, %2zu far out, median error %4.1f %%, "
                  "interval %4.1f %%\n",
                  name, score->count, 100 * held, score->far_out,
                  100 * kj_median(score->errors, score->count),
                  100 * kj_median(score->widths, score->count));
    free(score->errors);
    free(score->widths);
    return held;
}

UNIT_TEST(intervals_hold_the_truth)
{
    struct score all = {0}, by_order[SIM_ORDERS] = {0};
    struct score *by_sensor = KJ_NEW(struct score, sim_sensor_count);
    for (uint64_t seed = first_seed; seed < first_seed + runs; seed++) {
        size_t sensor = seed % sim_sensor_count, order = seed / sim_sensor_count % SIM_ORDERS;
        struct sim_program program = invent_program(&sim_sensors[sensor], order, ~seed);
        try_program(&sim_sensors[sensor], &program, seed,
                    (struct score *[]){&all, &by_sensor[sensor], &by_order[order], NULL});
    }
    double worst = 1;
    for (size_t i = 0; i < sim_sensor_count; i++)
        worst = fmin(worst, show(sim_sensors[i].name, &by_sensor[i]));
    for (size_t i = 0; i < SIM_ORDERS; i++)
        worst = fmin(worst, show(sim_order_names[i], &by_order[i]));
    free(by_sensor);
    double error = kj_median(all.errors, all.count), held = show("all", &all);
    assert_true(held >= 0.92 && held <= 0.99);
    assert_true(worst >= 0.8);
    assert_true(all.far_out <= all.count / 50);
    assert_true(error < 0.02);
}

UNIT_TEST(intervals_hold_where_the_host_shares_the_sensor)
{
    const struct sim_sensor *sensor = sim_sensor_named("fast counter");
    struct score apart = {0}, spinning = {0}, by_order[SIM_ORDERS] = {0};
    for (uint64_t seed = first_seed; seed < first_seed + runs / 2; seed++) {
        uint64_t order = seed % SIM_ORDERS, variant = seed / SIM_ORDERS, chance = seed;
        struct sim_program program = invent_program(sensor, order, ~seed);
        program.work_s = sim_between(&chance, 3, 10);
        program.launch_s = exp(sim_between(&chance, log(0.001), log(0.2)));
        program.host = variant % 2 ? SIM_HOST_SPINS : SIM_HOST_APART;
        program.thread_per_queue = variant / 2 % 2;
        try_program(sensor, &program, seed,
                    (struct score *[]){variant % 2 ? &spinning : &apart, &by_order[order], NULL});
    }
    double worst = 1;
    for (size_t i = 0; i < SIM_ORDERS; i++)
        worst = fmin(worst, show(sim_order_names[i], &by_order[i]));
    double error = kj_median(apart.errors, apart.count);
    double held = fmin(show("host also apart", &apart), show("host only waiting", &spinning));
    assert_true(held >= 0.92);
    assert_true(worst >= 0.8);
    assert_true(error < 0.05);
}

int main(int argc, char **argv)
{
    if (argc == 3) {
        first_seed = strtoul(argv[1], NULL, 10);
        runs = strtoul(argv[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_hold_the_truth),
        cmocka_unit_test(intervals_hold_where_the_host_shares_the_sensor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
