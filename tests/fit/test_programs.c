/* The fit on simulated programs, one trait at a time. */
#include "simulator.h"
#include "unit.h"

struct trial {
    struct sim_run run;
    struct kj_fit fit;
};

static const struct sim_program usual = {
    .kinds = 4, .launch_s = 0.005, .work_s = 6, .rest_s = 0.5, .idle_w = 100};

static void refit(struct trial *trial)
{
    struct kj_error error;
    kj_fit_free(&trial->fit);
    assert_true(kj_fit_power(&trial->run.problem, &trial->fit, &error));
}

static void start(struct trial *trial, const char *sensor, const struct sim_program *program)
{
    *trial = (struct trial){0};
    sim_run_make(&trial->run, sim_sensor_named(sensor), program, 7);
    refit(trial);
}

static void finish(struct trial *trial)
{
    kj_fit_free(&trial->fit);
    sim_run_free(&trial->run);
}

static double worst_error(const struct trial *trial)
{
    double worst = 0;
    for (size_t i = 0; i < trial->run.problem.column_count; i++) {
        assert_true(isfinite(trial->fit.columns[i].energy_j));
        worst = fmax(worst, fabs(trial->fit.columns[i].energy_j / trial->run.true_j[i] - 1));
    }
    return worst;
}

static double share_held(const struct trial *trial)
{
    size_t held = 0, count = trial->run.problem.column_count;
    for (size_t i = 0; i < count; i++) {
        struct sim_interval interval = sim_interval_of(&trial->run, &trial->fit, i, 1);
        held += interval.low_j <= trial->run.true_j[i] && trial->run.true_j[i] <= interval.high_j;
    }
    return (double)held / (double)count;
}

/* Half the interval of some columns' sum, over their true energy. */
static double reach(const struct trial *trial, size_t first, size_t count)
{
    struct sim_interval interval = sim_interval_of(&trial->run, &trial->fit, first, count);
    double true_j = 0;
    for (size_t i = first; i < first + count; i++)
        true_j += trial->run.true_j[i];
    return (interval.high_j - interval.low_j) / 2 / true_j;
}

UNIT_TEST(learns_a_response_that_it_is_not_told)
{
    struct trial trial;
    start(&trial, "lag", &usual);
    assert_near(trial.fit.response.lag_s, 0.03, 0.002);
    assert_near(trial.fit.response.delay_s + trial.fit.response.window_s / 2, 0.004, 0.001);
    assert_near(trial.fit.response.converter_hz, 0, 0);
    assert_near(trial.fit.idle_w, 100, 2);
    assert_near(worst_error(&trial), 0, 0.03);
    assert_int_equal(trial.fit.unexplained_count, 0);
    finish(&trial);
}

UNIT_TEST(sets_a_wrong_profile_aside)
{
    struct trial trial;
    start(&trial, "wrong profile", &usual);
    assert_near(trial.fit.response.window_s, 0.04, 0.005);
    assert_near(worst_error(&trial), 0, 0.03);
    finish(&trial);
}

UNIT_TEST(a_loop_keeps_its_order_when_the_clocks_differ)
{
    struct sim_program program = usual;
    program.order = SIM_LOOP;
    program.launch_s = 0.15;
    program.rest_s = 2;
    struct trial trial;
    start(&trial, "coarse steps", &program);
    const double moves_s[] = {-1, 0.9, 0.4, 0.9};
    double offset_s = 0;
    for (size_t move = 0; move < 4; move++) {
        for (size_t i = 0; i < trial.run.problem.reading_count; i++)
            trial.run.readings[i].time_s += moves_s[move];
        offset_s += moves_s[move];
        refit(&trial);
        assert_near(trial.fit.response.delay_s, offset_s, 0.02);
        assert_near(worst_error(&trial), 0, 0.15);
    }
    finish(&trial);
}

UNIT_TEST(a_converter_shows_the_kernels_of_a_fast_loop)
{
    struct sim_program program = usual;
    program.order = SIM_LOOP;
    program.launch_s = 300e-6;
    struct trial trial;
    start(&trial, "snapshots", &program);
    assert_near(trial.fit.response.converter_hz, 1231, 10);
    assert_near(worst_error(&trial), 0, 0.1);
    double locked = reach(&trial, 0, 1);
    trial.run.problem.response.converter_hz = 0;
    refit(&trial);
    assert_true(reach(&trial, 0, 1) > 2 * locked);
    finish(&trial);
}

UNIT_TEST(finds_a_converter_that_it_is_not_told_of)
{
    struct sim_program program = usual;
    program.launch_s = 400e-6;
    struct trial trial;
    start(&trial, "unknown converter", &program);
    assert_near(trial.fit.response.converter_hz, 730, 10);
    assert_near(trial.fit.response.snapshot_s, 300e-6, 40e-6);
    assert_near(worst_error(&trial), 0, 0.05);
    finish(&trial);
}

UNIT_TEST(follows_a_converter_beyond_the_excerpt)
{
    struct sim_program program = usual;
    program.launch_s = 800e-6;
    program.work_s = 60;
    struct trial trial;
    start(&trial, "snapshots", &program);
    double locked_w = trial.fit.residual_w;
    assert_near(worst_error(&trial), 0, 0.02);
    trial.run.problem.response.converter_hz = 0;
    refit(&trial);
    assert_true(trial.fit.residual_w > 2 * locked_w);
    finish(&trial);
}

UNIT_TEST(hundreds_of_kinds_in_a_loop_are_shared_and_known_together)
{
    struct sim_program program = usual;
    program.order = SIM_LOOP;
    program.kinds = 300;
    program.sizes = 3;
    program.launch_s = 50e-6;
    struct trial trial;
    start(&trial, "slow counter", &program);
    for (size_t family = 0; family < 100; family++)
        assert_int_equal(trial.fit.group_of_family[family], 0);
    for (size_t i = 0; i < 300; i++)
        assert_true(trial.fit.columns[i].power_w > 85 && trial.fit.columns[i].power_w < 1000);
    assert_true(share_held(&trial) > 0.9);
    assert_near(reach(&trial, 0, 300), 0, 0.03);
    finish(&trial);
}

UNIT_TEST(long_kernels_are_resolved_and_keep_their_drift)
{
    struct sim_program program = usual;
    program.order = SIM_PHASES;
    program.warming = 0.08;
    program.cap = 0.05;
    struct trial trial;
    start(&trial, "lag", &program);
    for (size_t i = 0; i < program.kinds; i++) {
        assert_true(trial.fit.columns[i].resolved);
        assert_int_equal(trial.fit.group_of_family[i], KJ_NONE);
        assert_near(reach(&trial, i, 1), 0, 0.02);
    }
    assert_near(worst_error(&trial), 0, 0.01);
    finish(&trial);
}

UNIT_TEST(overlapping_kernels_divide_their_joint_energy)
{
    struct sim_program program = usual;
    program.order = SIM_STREAMS;
    struct trial trial;
    start(&trial, "fast counter", &program);
    double sum_j = 0, true_j = 0;
    for (size_t i = 0; i < program.kinds; i++) {
        sum_j += trial.fit.columns[i].energy_j;
        true_j += trial.run.true_j[i];
    }
    assert_near(sum_j / true_j, 1, 0.01);
    assert_near(worst_error(&trial), 0, 0.1);
    finish(&trial);
}

UNIT_TEST(idle_is_that_with_the_context_open)
{
    struct sim_program program = usual;
    program.context_share = 0.35;
    program.rest_s = 3;
    struct trial trial;
    start(&trial, "lag", &program);
    assert_near(trial.fit.idle_w, 100, 2);
    trial.run.problem.context.from_s = NAN;
    refit(&trial);
    assert_near(trial.fit.idle_w, 100, 2);
    finish(&trial);
}

UNIT_TEST(another_process_is_named_and_not_billed)
{
    struct sim_program program = usual;
    program.foreign_w = 150;
    struct trial trial;
    start(&trial, "lag", &program);
    assert_int_equal(trial.fit.unexplained_count, 1);
    assert_near(trial.fit.unexplained[0].when.from_s, 2.9, 0.15);
    assert_near(trial.fit.unexplained[0].when.to_s, 4.1, 0.15);
    assert_near(trial.fit.unexplained[0].excess_w, 150, 30);
    assert_near(worst_error(&trial), 0, 0.05);
    finish(&trial);
}

UNIT_TEST(a_spinning_host_thread_is_not_billed_to_the_kernels)
{
    struct sim_program program = usual;
    program.order = SIM_GAPS;
    program.idle_w = 3;
    program.launch_s = 0.03;
    program.host = SIM_HOST_APART;
    struct trial trial;
    start(&trial, "fast counter", &program);
    assert_true(trial.fit.covariates[0].separable);
    assert_near(trial.fit.covariates[0].watts, 3 * SIM_HOST_SHARE, 0.2);
    assert_near(worst_error(&trial), 0, 0.05);
    finish(&trial);
}

UNIT_TEST(a_host_that_moves_with_the_kernels_needs_a_calibration)
{
    struct sim_program program = usual;
    program.order = SIM_GAPS;
    program.idle_w = 3;
    program.host = SIM_HOST_SPINS;
    struct trial trial;
    start(&trial, "fast counter", &program);
    assert_false(trial.fit.covariates[0].separable);
    assert_near(share_held(&trial), 1, 0);
    assert_true(reach(&trial, 0, program.kinds) > 0.1);
    struct trial calibration;
    program.work_s = 30;
    program.host = SIM_HOST_APART;
    start(&calibration, "fast counter", &program);
    trial.run.host.known_w = calibration.fit.response.host_w[0];
    trial.run.host.known_sd_w = calibration.fit.response.host_sd_w[0];
    finish(&calibration);
    refit(&trial);
    assert_true(trial.fit.covariates[0].separable);
    assert_near(worst_error(&trial), 0, 0.05);

    finish(&trial);
}

UNIT_TEST(scale_does_not_matter)
{
    struct sim_program small = usual;
    small.idle_w = usual.idle_w / 1024;
    struct trial card, chip;
    start(&card, "coarse steps", &usual);
    start(&chip, "coarse steps", &small);
    for (size_t i = 0; i < usual.kinds; i++) {
        assert_near(1024 * chip.fit.columns[i].energy_j / card.fit.columns[i].energy_j, 1, 1e-3);
        assert_near(reach(&chip, i, 1), reach(&card, i, 1), 1e-3);
    }
    finish(&card);
    finish(&chip);
}

static void note_progress(void *last, double done)
{
    assert_true(done >= *(double *)last);
    *(double *)last = done;
}

UNIT_TEST(repeats_exactly_and_reports_progress)
{
    struct trial first, second;
    start(&first, "snapshots", &usual);
    start(&second, "snapshots", &usual);
    double done = 0;
    second.run.problem.progress = note_progress;
    second.run.problem.progress_context = &done;
    refit(&second);
    assert_near(done, 1, 0);
    assert_memory_equal(first.fit.draws, second.fit.draws,
                        first.fit.draw_count * usual.kinds * sizeof(double));
    finish(&first);
    finish(&second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(learns_a_response_that_it_is_not_told),
        cmocka_unit_test(sets_a_wrong_profile_aside),
        cmocka_unit_test(a_loop_keeps_its_order_when_the_clocks_differ),
        cmocka_unit_test(a_converter_shows_the_kernels_of_a_fast_loop),
        cmocka_unit_test(finds_a_converter_that_it_is_not_told_of),
        cmocka_unit_test(follows_a_converter_beyond_the_excerpt),
        cmocka_unit_test(hundreds_of_kinds_in_a_loop_are_shared_and_known_together),
        cmocka_unit_test(long_kernels_are_resolved_and_keep_their_drift),
        cmocka_unit_test(overlapping_kernels_divide_their_joint_energy),
        cmocka_unit_test(idle_is_that_with_the_context_open),
        cmocka_unit_test(another_process_is_named_and_not_billed),
        cmocka_unit_test(a_spinning_host_thread_is_not_billed_to_the_kernels),
        cmocka_unit_test(a_host_that_moves_with_the_kernels_needs_a_calibration),
        cmocka_unit_test(scale_does_not_matter),
        cmocka_unit_test(repeats_exactly_and_reports_progress),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
