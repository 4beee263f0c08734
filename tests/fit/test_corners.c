/* The fit on small and degenerate problems, read by an exact counter. */
#include "analysis/fit/clock.h"
#include "os/memory.h"
#include "simulator.h"
#include "unit.h"

#include <stdlib.h>

#define IDLE_W 10.0
static const double extra_w[] = {20, 45};
static const uint32_t column_of_kind[] = {0, 1, KJ_NONE};
static const struct kj_fit_column columns[] = {{0, KJ_KERNEL}, {1, KJ_KERNEL}};

struct corner {
    struct sim_run run;
    struct kj_fit fit;
    struct kj_power_reading readings[1000];
    struct kj_launch launches[8];
};

static void launch(struct corner *corner, uint32_t kind, double start_s, double end_s)
{
    corner->launches[corner->run.problem.launch_count++] =
        (struct kj_launch){start_s, end_s, NAN, kind, 0};
}

static void pose(struct corner *corner, size_t count, double period_s)
{
    struct kj_fit_problem *problem = &corner->run.problem;
    *problem =
        (struct kj_fit_problem){corner->readings,      count,
                                corner->launches,      problem->launch_count,
                                column_of_kind,        columns,
                                KJ_COUNT(columns),     .window = {0, (double)count * period_s},
                                .context = {NAN, NAN}, .response = KJ_UNKNOWN_RESPONSE,
                                .limit_w = NAN};
    for (size_t i = 0; i < count; i++) {
        double to_s = (double)(i + 1) * period_s, joules = IDLE_W * period_s;
        for (size_t j = 0; j < problem->launch_count; j++) {
            const struct kj_launch *at = &corner->launches[j];
            double shared_s = fmin(to_s, at->end_s) - fmax(to_s - period_s, at->start_s);
            joules += at->kind < 2 ? extra_w[at->kind] * fmax(0, shared_s) : 0;
        }
        corner->readings[i] = (struct kj_power_reading){to_s, joules / period_s, period_s};
        problem->total_j += joules;
    }
}

/* Fits, and checks what must hold of any result. */
static void fit(struct corner *corner)
{
    const struct kj_fit_problem *problem = &corner->run.problem;
    struct kj_error error;
    assert_true(kj_fit_power(problem, &corner->fit, &error));
    double sum_j = 0;
    for (size_t i = 0; i < problem->column_count; i++) {
        struct sim_interval interval = sim_interval_of(&corner->run, &corner->fit, i, 1);
        double energy_j = corner->fit.columns[i].energy_j;
        assert_true(0 <= interval.low_j && interval.low_j <= energy_j &&
                    energy_j <= interval.high_j);
        assert_true(isfinite(interval.high_j) && isfinite(corner->fit.columns[i].power_w));
        sum_j += energy_j;
    }
    assert_true(sum_j <= problem->total_j);
    for (size_t i = 0; i < problem->reading_count; i++)
        assert_true(isfinite(corner->fit.predicted_w[i]));
}

static void assert_holds(const struct corner *corner, size_t column, double true_j)
{
    struct sim_interval interval = sim_interval_of(&corner->run, &corner->fit, column, 1);
    assert_near(true_j, (interval.low_j + interval.high_j) / 2,
                (interval.high_j - interval.low_j) / 2);
}

UNIT_TEST(a_noise_free_sensor_gives_the_exact_powers)
{
    struct corner corner = {0};
    launch(&corner, 0, 0.5013, 1.0013);
    launch(&corner, 2, 1.1, 1.2);
    launch(&corner, 1, 1.2507, 1.4507);
    pose(&corner, 1000, 0.002);
    fit(&corner);
    assert_near(corner.fit.columns[0].energy_j, 15, 0.02);
    assert_near(corner.fit.columns[1].above_idle_j, 9, 0.02);
    assert_near(corner.fit.idle_w, IDLE_W, 0.01);
    kj_fit_free(&corner.fit);
}

UNIT_TEST(a_handful_of_readings_gives_intervals_that_hold)
{
    for (size_t count = 1; count < 12; count++) {
        struct corner corner = {0};
        launch(&corner, 0, 0.21, 0.45);
        launch(&corner, 1, 0.52, 0.68);
        pose(&corner, count, 1 / (double)count);
        fit(&corner);
        assert_holds(&corner, 0, 0.24 * 30);
        assert_holds(&corner, 1, 0.16 * 55);
        kj_fit_free(&corner.fit);
    }
}

UNIT_TEST(without_idle_readings_idle_is_unknown)
{
    struct corner corner = {0};
    launch(&corner, 0, -1, 1);
    launch(&corner, 1, 1, 3);
    pose(&corner, 200, 0.01);
    fit(&corner);
    assert_near(corner.fit.columns[0].energy_j, 30, 0.1);
    assert_near(corner.fit.columns[1].energy_j, 55, 0.1);
    assert_true(isnan(corner.fit.idle_w) && isnan(corner.fit.columns[0].above_idle_j));
    kj_fit_free(&corner.fit);
}

UNIT_TEST(without_launches_there_is_idle_alone)
{
    for (size_t column_count = 0; column_count <= 2; column_count += 2) {
        struct corner corner = {0};
        pose(&corner, 100, 0.01);
        corner.run.problem.column_count = column_count;
        fit(&corner);
        assert_near(corner.fit.idle_w, IDLE_W, 0.01);
        kj_fit_free(&corner.fit);
    }
}

UNIT_TEST(a_launch_of_no_length_has_no_energy)
{
    struct corner corner = {0};
    launch(&corner, 0, 0.3, 0.3);
    launch(&corner, 1, 0.4, 0.7);
    pose(&corner, 100, 0.01);
    fit(&corner);
    assert_near(corner.fit.columns[0].energy_j, 0, 0);
    assert_near(corner.fit.columns[1].energy_j, 16.5, 0.1);
    kj_fit_free(&corner.fit);
}

UNIT_TEST(one_brief_launch_gets_a_wide_interval)
{
    struct corner corner = {0};
    launch(&corner, 0, 0.2, 0.5);
    launch(&corner, 1, 0.705, 0.705001);
    pose(&corner, 100, 0.01);
    fit(&corner);
    struct sim_interval interval = sim_interval_of(&corner.run, &corner.fit, 1, 1);
    assert_true(interval.high_j > 3 * interval.low_j);
    assert_false(corner.fit.columns[1].resolved);
    assert_int_equal(corner.fit.group_of_family[1], KJ_NONE);
    kj_fit_free(&corner.fit);
}

UNIT_TEST(only_the_window_outside_the_gaps_counts)
{
    struct corner corner = {0};
    launch(&corner, 0, 0.5, 2.5);
    launch(&corner, 1, 3, 3.5);
    pose(&corner, 400, 0.01);
    corner.run.problem.window = (struct kj_time_range){1, 2.8};
    corner.run.problem.gaps = &(struct kj_time_range){1.5, 2};
    corner.run.problem.gap_count = 1;
    corner.run.problem.total_j = 33;
    fit(&corner);
    assert_near(corner.fit.columns[0].energy_j, 30, 0.05);
    assert_near(corner.fit.columns[1].energy_j, 0, 0);
    kj_fit_free(&corner.fit);
}

UNIT_TEST(kernels_never_exceed_the_total)
{
    struct corner corner = {0};
    launch(&corner, 1, 0.1, 0.9);
    pose(&corner, 100, 0.01);
    corner.run.problem.total_j = 40;
    fit(&corner);
    assert_holds(&corner, 1, 44);
    kj_fit_free(&corner.fit);
}

UNIT_TEST(a_sensor_that_reads_nothing_gives_no_energy)
{
    struct corner corner = {0};
    launch(&corner, 0, 0.2, 0.5);
    pose(&corner, 100, 0.01);
    for (size_t i = 0; i < 100; i++)
        corner.readings[i].watts = 0;
    corner.run.problem.total_j = 0;
    fit(&corner);
    kj_fit_free(&corner.fit);
}

UNIT_TEST(launches_that_no_reading_saw_fail)
{
    struct corner corner = {0};
    struct kj_error error;
    launch(&corner, 0, 5, 6);
    pose(&corner, 100, 0.01);
    assert_false(kj_fit_power(&corner.run.problem, &corner.fit, &error));
    assert_string_equal(error.text, "none of them ran while the sensor gave readings");
    corner.run.problem.reading_count = 0;
    assert_false(kj_fit_power(&corner.run.problem, &corner.fit, &error));
}

UNIT_TEST(brief_work_on_a_gated_device_gets_its_power)
{
    struct corner corner = {0};
    for (int i = 0; i < 5; i++)
        launch(&corner, 1, 0.41 + 0.2 * i, 0.4101 + 0.2 * i);
    pose(&corner, 40, 0.05);
    for (size_t i = 0; i < 40; i++)
        corner.readings[i].watts -= 0.998 * IDLE_W;
    fit(&corner);
    assert_near(corner.fit.columns[1].power_w, extra_w[1], 0.1 * extra_w[1]);
    kj_fit_free(&corner.fit);
}

static void spoil_readings(struct corner *corner, uint64_t *seed)
{
    struct kj_fit_problem *problem = &corner->run.problem;
    double noise_w = IDLE_W * pow(10, sim_between(seed, -6, 0.5));
    bool points = sim_between(seed, 0, 1) < 0.5;
    problem->total_j = 0;
    for (size_t i = 0; i < problem->reading_count; i++) {
        struct kj_power_reading *reading = &corner->readings[i];
        reading->watts = fmax(0, reading->watts + sim_between(seed, -noise_w, noise_w));
        reading->watts *= sim_between(seed, 0, 1) < 0.01 ? 100 : 1;
        problem->total_j += reading->watts * reading->span_s;
        reading->span_s *= !points;
        if (i && points && sim_between(seed, 0, 1) < 0.05)
            reading->time_s = reading[-1].time_s;
    }
}

UNIT_TEST(any_small_problem_gives_a_sound_result)
{
    for (uint64_t round = 0; round < 300; round++) {
        uint64_t seed = round;
        struct corner corner = {0};
        double start_s = sim_between(&seed, -0.1, 0.3);
        launch(&corner, 0, start_s, 0.3);

        for (int more = (int)sim_between(&seed, 0, 8); more > 0; more--) {
            start_s += sim_between(&seed, 0, 0.2);
            launch(&corner, (uint32_t)sim_between(&seed, 0, 3), start_s,
                   start_s + pow(10, sim_between(&seed, -8, 0.3)));
        }
        size_t count = (size_t)pow(10, sim_between(&seed, 0, 2.3));
        pose(&corner, count, 1 / (double)count);
        spoil_readings(&corner, &seed);
        corner.launches[0].end_s = corner.readings[0].time_s + 0.3;
        struct kj_fit_problem *problem = &corner.run.problem;
        struct kj_reading load[] = {{0, NAN}, {0.4, sim_between(&seed, 0, 1)}, {0.4, 1}, {0.9, 0}};
        problem->covariates = &(struct kj_covariate){load, round / 3 % 5, NAN, NAN};
        problem->covariate_count = round % 3 == 0;
        problem->response = sim_sensors[round % sim_sensor_count].profile;
        problem->context.from_s = round % 2 ? NAN : sim_between(&seed, -1, 2);
        problem->limit_w = round % 7 ? NAN : 20;
        fit(&corner);
        kj_fit_free(&corner.fit);
    }
}

UNIT_TEST(the_clock_is_found_behind_late_and_missing_stamps)
{
    enum { COUNT = 900 };
    struct kj_power_reading readings[COUNT];
    double true_s[COUNT];
    uint64_t seed = 1;
    for (size_t i = 0, tick = 0; i < COUNT; i++, tick += i % 50 ? 1 : 3) {
        true_s[i] = i % 3 ? 0 : sim_between(&seed, 0, 0.015);
        readings[i] = (struct kj_power_reading){7 + 0.02001 * (double)tick + true_s[i], 1, 0};
    }
    double *late_s = kj_lateness_s(readings, COUNT, 0.02);
    for (size_t i = 0; i < COUNT; i++)
        assert_near(late_s[i], true_s[i], 5e-5);
    free(late_s);

    for (size_t i = 1; i < COUNT; i++)
        readings[i].time_s = readings[i - 1].time_s + sim_between(&seed, 0.01, 0.03);
    late_s = kj_lateness_s(readings, COUNT, 0.02);
    for (size_t i = 0; i < COUNT; i++)
        assert_near(late_s[i], 0, 0);
    free(late_s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_noise_free_sensor_gives_the_exact_powers),
        cmocka_unit_test(a_handful_of_readings_gives_intervals_that_hold),
        cmocka_unit_test(without_idle_readings_idle_is_unknown),
        cmocka_unit_test(without_launches_there_is_idle_alone),
        cmocka_unit_test(a_launch_of_no_length_has_no_energy),
        cmocka_unit_test(one_brief_launch_gets_a_wide_interval),
        cmocka_unit_test(only_the_window_outside_the_gaps_counts),
        cmocka_unit_test(kernels_never_exceed_the_total),
        cmocka_unit_test(a_sensor_that_reads_nothing_gives_no_energy),
        cmocka_unit_test(launches_that_no_reading_saw_fail),
        cmocka_unit_test(brief_work_on_a_gated_device_gets_its_power),
        cmocka_unit_test(any_small_problem_gives_a_sound_result),
        cmocka_unit_test(the_clock_is_found_behind_late_and_missing_stamps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
