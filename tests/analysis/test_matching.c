#include "analysis/scene.h"

static void add_two_cards_and_a_package(void)
{
    add_steady(SENSOR(.name = "card0", .scope = KJ_SCOPE_BOARD, .hardware = {"aa", "0000:01:00.0"}),
               50, 1);
    add_steady(SENSOR(.name = "card1", .scope = KJ_SCOPE_BOARD, .hardware = {"bb", "0000:02:00.0"}),
               300, 1);
    add_steady(SENSOR(.name = "package", .scope = KJ_SCOPE_PACKAGE), 20, 1);
}

static void assert_kernel_power(double watts)
{
    assert_near(result.kernels[0].tally.energy.joules / 0.2, watts, 0.01 * watts);
    assert_near(result.kernels[0].tally.energy.joules + result.outside_j, result.energy_j, 1e-9);
}

UNIT_TEST(only_the_card_in_use_counts)
{
    add_two_cards_and_a_package();
    DEVICE(.type = KJ_DEVICE_GPU, .hardware = {.uuid = "bb"}, .partition = 1);
    analyse();
    assert_kernel_power(300);
    assert_near(result.energy_j, 320, 1e-6);
    assert_int_equal(result.uses[0].verdict, KJ_UNUSED);
    assert_true(warned("shared card"));
}

UNIT_TEST(without_kernels_every_card_counts)
{
    add_two_cards_and_a_package();
    analyse();
    assert_near(result.energy_j, 370, 1e-6);
}

UNIT_TEST(a_cpu_belongs_to_all_packages)
{
    add_two_cards_and_a_package();
    add_steady(SENSOR(.name = "package1", .scope = KJ_SCOPE_PACKAGE), 15, 1);
    DEVICE(.type = KJ_DEVICE_CPU);
    analyse();
    assert_kernel_power(35);
    assert_near(result.energy_j, 35, 1e-6);
}

UNIT_TEST(a_built_in_gpu_takes_its_domain_and_the_package_is_the_total)
{
    add_two_cards_and_a_package();
    add_steady(SENSOR(.name = "uncore", .scope = KJ_SCOPE_GPU, .parent = "package"), 3, 1);
    DEVICE(.type = KJ_DEVICE_GPU, .integrated = 1);
    analyse();
    assert_kernel_power(3);
    assert_near(result.energy_j, 20, 1e-6);
}

UNIT_TEST(a_card_without_a_sensor_borrows_none)
{
    add_two_cards_and_a_package();
    DEVICE(.name = "other", .type = KJ_DEVICE_GPU, .hardware = {.pci = "0000:09:00.0"});
    analyse();
    assert_true(isnan(result.kernels[0].tally.energy.joules));
    assert_int_equal(result.kernels[0].tally.launches, 1);
    assert_true(warned("No sensor measures other"));
}

UNIT_TEST(two_possible_cards_are_not_guessed_between)
{
    add_two_cards_and_a_package();
    DEVICE(.type = KJ_DEVICE_GPU);
    analyse();
    assert_true(isnan(result.kernels[0].tally.energy.joules));
    assert_true(warned("card0 or card1"));
}

UNIT_TEST(the_whole_system_serves_where_nothing_else_does)
{
    add_steady(SENSOR(.name = "battery", .scope = KJ_SCOPE_SYSTEM), 30, 1);
    add_steady(SENSOR(.name = "package", .scope = KJ_SCOPE_PACKAGE), 5, 1);
    DEVICE(.type = KJ_DEVICE_GPU);
    analyse();
    assert_kernel_power(30);
    assert_near(result.energy_j, 30, 1e-6);
}

UNIT_TEST(another_process_on_the_card_is_flagged)
{
    add_two_cards_and_a_package();
    add_steady(SENSOR(.name = "users", .quantity = KJ_PROCESSES, .hardware = {.uuid = "bb"}), 2, 1);
    DEVICE(.name = "card", .type = KJ_DEVICE_GPU, .hardware = {.uuid = "bb"});
    *KJ_APPEND(recording.processes, recording.process_count) =
        (struct kj_process){1, kj_copy_text("CUDA"), kj_copy_text("app"), 0, 1, 0};
    analyse();
    assert_true(warned("Another process was on card"));

    kj_result_free(&result);
    for (size_t i = 0; i < recording.series[3].reading_count; i++)
        recording.series[3].readings[i].value = 1;
    analyse();
    assert_false(warned("Another process"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(only_the_card_in_use_counts),
        SCENE_TEST(without_kernels_every_card_counts),
        SCENE_TEST(a_cpu_belongs_to_all_packages),
        SCENE_TEST(a_built_in_gpu_takes_its_domain_and_the_package_is_the_total),
        SCENE_TEST(a_card_without_a_sensor_borrows_none),
        SCENE_TEST(two_possible_cards_are_not_guessed_between),
        SCENE_TEST(the_whole_system_serves_where_nothing_else_does),
        SCENE_TEST(another_process_on_the_card_is_flagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
