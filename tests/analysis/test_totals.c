#include "analysis/scene.h"

#include <stdlib.h>

UNIT_TEST(a_wrap_is_undone)
{
    struct kj_series *counter = SENSOR(.name = "package", .range = 262143.328850);
    add_reading(counter, 0, 262133.328850);
    add_reading(counter, 1, 5);
    analyse();
    assert_near(result.energy_j, 15, 1e-6);
}

UNIT_TEST(several_wraps_are_undone)
{
    add_steady(SENSOR(.name = "package", .range = 100), 50, 7);
    analyse();
    assert_near(result.energy_j, 350, 1e-6);
}

UNIT_TEST(a_pause_long_enough_to_hide_a_wrap_is_unknown)
{
    struct kj_series *counter = SENSOR(.name = "package", .range = 100);
    add_steady(counter, 50, 3);
    add_reading(counter, 6, 1);
    analyse();
    assert_near(result.energy_j, 150, 1e-6);
    assert_near(result.duration_s, 3, 1e-9);
    assert_true(warned("wrapped unseen"));
}

static void check_fall(double range)
{
    struct kj_series *counter = SENSOR(.name = "card", .range = range);
    const double joules[] = {3990, 4000, 0.01, 10.01};
    for (int i = 0; i < 4; i++)
        add_reading(counter, i, joules[i]);
    analyse();
    assert_near(result.energy_j, 20, 1e-9);
    assert_near(result.duration_s, 2, 1e-9);
    assert_true(warned("from 1.000 s to 2.000 s is unknown, because its counter fell back"));
}

UNIT_TEST(a_fall_without_a_range_is_unknown)
{
    check_fall(0);
}

UNIT_TEST(a_reset_is_not_taken_for_a_wrap)
{
    check_fall(262143);
}

UNIT_TEST(a_reset_near_the_top_of_the_range_is_not_taken_for_a_wrap)
{
    struct kj_series *counter = SENSOR(.name = "package", .range = 65532, .period_s = 0.001);
    for (int i = 0; i <= 100; i++)
        add_reading(counter, i / 100.0, (i < 50 ? 65000 : 0) + i / 10.0);
    analyse();
    assert_near(result.energy_j, 9.9, 1e-6);
}

UNIT_TEST(a_counter_that_reads_zero_for_a_moment_does_not_leap)
{
    struct kj_series *counter = SENSOR(.name = "log");
    for (int i = 0; i <= 20; i++)
        add_reading(counter, i, i % 7 ? 5000 + 100 * i : 0);
    analyse();
    assert_near(result.energy_j, 1900, 1e-6);
    assert_near(result.duration_s, 19, 1e-9);
}

UNIT_TEST(a_gap_is_named_and_left_out)
{
    add_steady(SENSOR(.name = "package"), 10, 2);
    *KJ_APPEND(recording.gaps, recording.gap_count) =
        (struct kj_gap){KJ_NONE, 1.001, 1.499, kj_copy_text("the machine was suspended")};
    analyse();
    assert_near(result.energy_j, 15, 1e-9);
    assert_near(result.duration_s, 1.5, 1e-9);
    assert_true(warned("suspended"));
}

UNIT_TEST(failed_reads_are_bridged_and_not_taken_for_zero)
{
    struct kj_series *power = SENSOR(.name = "card", .quantity = KJ_POWER, .sampling = KJ_POINT);
    add_steady(power, 50, 1);
    for (int i = 40; i < 43; i++)
        power->readings[i].value = NAN;
    power->readings[70].value = 4294967.295;
    analyse();
    assert_near(result.energy_j, 50, 1e-9);
    assert_true(warned("3 missing values"));
    assert_true(warned("1 value that cannot be true"));
}

UNIT_TEST(false_values_give_no_figure)
{
    add_steady(SENSOR(.name = "card", .quantity = KJ_POWER, .sampling = KJ_POINT, .limit_w = 175),
               750, 1);
    struct kj_series *counter = SENSOR(.name = "counter", .period_s = 0.1, .limit_w = 175);
    add_reading(counter, 0, 0);
    add_reading(counter, 0.01, 7.5);
    add_reading(counter, 1, 750);
    add_steady(SENSOR(.name = "stuck", .scope = KJ_SCOPE_PACKAGE), 0, 1);
    analyse();
    assert_true(isnan(result.energy_j));
    assert_true(warned("limited to 175 W"));
    assert_non_null(strstr(result.sensors[2].problem, "stuck"));
}

UNIT_TEST(interval_means_cover_the_time_before_them)
{
    struct kj_series *means =
        SENSOR(.name = "log", .quantity = KJ_POWER, .sampling = KJ_AVERAGE, .period_s = 1);
    add_reading(means, 1, 2);
    add_reading(means, 3, 10);
    analyse();
    assert_near(result.energy_j, 22, 1e-9);
}

UNIT_TEST(nested_domains_count_once)
{
    add_steady(SENSOR(.name = "psys", .scope = KJ_SCOPE_SYSTEM), 10, 1);
    add_steady(SENSOR(.name = "package", .scope = KJ_SCOPE_PACKAGE, .parent = "psys"), 4, 1);
    add_steady(SENSOR(.name = "core", .scope = KJ_SCOPE_CPU, .parent = "package"), 1, 1);
    add_steady(SENSOR(.name = "mmio", .scope = KJ_SCOPE_PACKAGE, .repeats = "package"), 4, 1);
    analyse();
    assert_near(result.energy_j, 4, 1e-9);
    assert_near(result.sensors[0].energy_j, 10, 1e-9);
    const enum kj_verdict verdicts[] = {KJ_CONTAINS, KJ_COUNTED, KJ_INSIDE, KJ_REPEATS};
    for (int i = 0; i < 4; i++)
        assert_int_equal(result.uses[i].verdict, verdicts[i]);
}

UNIT_TEST(a_repeat_stands_in_for_an_unreadable_parent)
{
    SENSOR(.name = "package", .scope = KJ_SCOPE_PACKAGE, .problem = "cannot read /sys/x");
    add_steady(SENSOR(.name = "core", .scope = KJ_SCOPE_CPU, .parent = "package"), 1, 1);
    add_steady(SENSOR(.name = "mmio", .scope = KJ_SCOPE_PACKAGE, .repeats = "package"), 4, 1);
    analyse();
    assert_near(result.energy_j, 4, 1e-9);
    assert_true(warned("/sys/x"));
}

UNIT_TEST(sources_that_disagree_are_named)
{
    add_steady(SENSOR(.name = "power", .quantity = KJ_POWER, .sampling = KJ_POINT), 327, 1);
    add_steady(SENSOR(.name = "counter", .repeats = "power"), 187, 1);
    analyse();
    assert_near(result.energy_j, 327, 1e-6);
    assert_true(warned("power gives 327 J and counter gives 187 J. The first is used"));
}

UNIT_TEST(stale_readings_do_not_reach_the_fit)
{
    struct kj_series *counter = SENSOR(.name = "slower than it claims", .period_s = 0.001);
    double joules = 0;
    for (int i = 0; i <= 1000; i++) {
        joules += i % 10 ? 0 : 10 + sin(i);
        add_reading(counter, i / 100.0, joules);
    }
    analyse();
    size_t count;
    struct kj_power_reading *fresh =
        kj_power_readings(&result.sensors[0].ledger, &recording.series[0].info, &count);
    assert_int_equal(count, 99);
    for (size_t i = 0; i < count; i++)
        assert_near(fresh[i].watts, 100, 10);
    free(fresh);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_wrap_is_undone),
        SCENE_TEST(several_wraps_are_undone),
        SCENE_TEST(a_pause_long_enough_to_hide_a_wrap_is_unknown),
        SCENE_TEST(a_fall_without_a_range_is_unknown),
        SCENE_TEST(a_reset_is_not_taken_for_a_wrap),
        SCENE_TEST(a_reset_near_the_top_of_the_range_is_not_taken_for_a_wrap),
        SCENE_TEST(a_counter_that_reads_zero_for_a_moment_does_not_leap),
        SCENE_TEST(a_gap_is_named_and_left_out),
        SCENE_TEST(failed_reads_are_bridged_and_not_taken_for_zero),
        SCENE_TEST(false_values_give_no_figure),
        SCENE_TEST(interval_means_cover_the_time_before_them),
        SCENE_TEST(nested_domains_count_once),
        SCENE_TEST(a_repeat_stands_in_for_an_unreadable_parent),
        SCENE_TEST(sources_that_disagree_are_named),
        SCENE_TEST(stale_readings_do_not_reach_the_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
