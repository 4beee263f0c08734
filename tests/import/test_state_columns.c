/* Clocks, temperatures, limits and throttle reasons, which the diagnosis works from. */
#include "import/import.h"
#include "unit.h"

#include <string.h>

static struct kj_recording recording;

static void import(const char *path)
{
    struct kj_error error;
    kj_recording_init(&recording);
    if (!kj_import_power(path, NULL, &recording, &error))
        fail_msg("%s", error.text);
}

static int release(__attribute__((unused)) void **state)
{
    kj_recording_free(&recording);
    return 0;
}

/* The only series of its kind on a device. */
static const struct kj_series *series_of(enum kj_quantity quantity, enum kj_scope scope,
                                         const char *label)
{
    const struct kj_series *found = NULL;
    for (size_t i = 0; i < recording.series_count; i++) {
        const struct kj_series *series = &recording.series[i];
        if (series->info.quantity == quantity && series->info.scope == scope &&
            !*series->info.repeats && strcmp(series->info.label, label) == 0) {
            assert_null(found);
            found = series;
        }
    }
    assert_non_null(found);
    return found;
}

static double last(enum kj_quantity quantity, enum kj_scope scope, const char *label)
{
    const struct kj_series *series = series_of(quantity, scope, label);
    return series->readings[series->reading_count - 1].value;
}

UNIT_TEST(nvidia_smi_has_the_state_of_each_card)
{
    import("samples/nvidia-smi.csv");
    assert_near(last(KJ_CLOCK, KJ_SCOPE_GPU, "GPU 1"), 1210e6, 1);
    assert_near(last(KJ_CLOCK_MAXIMUM, KJ_SCOPE_GPU, "GPU 1"), 1410e6, 1);
    assert_near(last(KJ_TEMPERATURE, KJ_SCOPE_GPU, "GPU 1"), 70, 0);
    assert_near(last(KJ_LOAD, KJ_SCOPE_GPU, "GPU 1"), 0.99, 1e-9);
    assert_near(last(KJ_POWER_LIMIT, KJ_SCOPE_GPU, "GPU 1"), 300, 0);
    assert_near(last(KJ_THROTTLE, KJ_SCOPE_GPU, "GPU 1"), KJ_THROTTLE_POWER, 0);
    assert_near(last(KJ_THROTTLE, KJ_SCOPE_GPU, "GPU 0"), 0, 0); /* idle is no throttle */
    const struct kj_sensor_info *board = &series_of(KJ_POWER, KJ_SCOPE_BOARD, "GPU 1")->info;
    assert_near(board->limit_w, 300, 0);
    assert_string_equal(board->hardware.pci, "0000:af:00.0");
    assert_string_equal(board->hardware.uuid, "9f8e7d6c000011112222333344445555");
}

UNIT_TEST(power_gadget_has_granted_and_requested_clocks)
{
    import("samples/power-gadget.csv");
    assert_near(last(KJ_CLOCK, KJ_SCOPE_GPU, ""), 800e6, 1);
    assert_near(last(KJ_CLOCK_REQUESTED, KJ_SCOPE_GPU, ""), 1200e6, 1);
    assert_near(last(KJ_CLOCK, KJ_SCOPE_CPU, ""), 2400e6, 1);
    assert_near(last(KJ_LOAD, KJ_SCOPE_GPU, ""), 0.95, 1e-9);
    assert_near(last(KJ_POWER_LIMIT, KJ_SCOPE_PACKAGE, ""), 28, 0);
    assert_near(last(KJ_TEMPERATURE, KJ_SCOPE_PACKAGE, ""), 61, 0);
    assert_near(series_of(KJ_THROTTLE, KJ_SCOPE_PACKAGE, "")->readings[2].value, KJ_THROTTLE_HEAT,
                0);
}

UNIT_TEST(hwinfo_flags_become_one_series)
{
    import("samples/hwinfo.csv");
    assert_near(last(KJ_THROTTLE, KJ_SCOPE_GPU, "GPU 0"), KJ_THROTTLE_POWER | KJ_THROTTLE_HEAT, 0);
    assert_near(last(KJ_CLOCK, KJ_SCOPE_GPU, "GPU 0"), 1800e6, 1);
    assert_near(last(KJ_TEMPERATURE, KJ_SCOPE_GPU, "GPU 0"), 70, 0);
    assert_near(last(KJ_POWER_LIMIT, KJ_SCOPE_PACKAGE, ""), 125, 0);
}

UNIT_TEST(powermetrics_has_the_clock_of_an_intel_gpu)
{
    import("samples/powermetrics-intel.txt");
    assert_near(last(KJ_CLOCK, KJ_SCOPE_GPU, ""), 800e6, 1);
    assert_near(last(KJ_CLOCK_MAXIMUM, KJ_SCOPE_GPU, ""), 1200e6, 1);
    assert_near(last(KJ_LOAD, KJ_SCOPE_GPU, ""), 0.97, 1e-9);
    assert_near(recording.wall_s, 1709654400, 1);
}

UNIT_TEST(powermetrics_has_the_clock_of_an_apple_gpu)
{
    import("samples/powermetrics-apple.txt");
    assert_near(last(KJ_CLOCK, KJ_SCOPE_GPU, ""), 800e6, 1);
    assert_near(last(KJ_CLOCK_MAXIMUM, KJ_SCOPE_GPU, ""), 1398e6, 1);
    assert_near(last(KJ_LOAD, KJ_SCOPE_GPU, ""), 0.9, 1e-9);
}

UNIT_TEST(tegrastats_has_clock_load_and_temperature)
{
    import("samples/tegrastats.txt");
    assert_near(last(KJ_CLOCK, KJ_SCOPE_GPU, ""), 612e6, 1);
    assert_near(last(KJ_LOAD, KJ_SCOPE_GPU, ""), 0.75, 1e-9);
    assert_near(last(KJ_TEMPERATURE, KJ_SCOPE_GPU, ""), 44.25, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(nvidia_smi_has_the_state_of_each_card, release),
        cmocka_unit_test_teardown(power_gadget_has_granted_and_requested_clocks, release),
        cmocka_unit_test_teardown(hwinfo_flags_become_one_series, release),
        cmocka_unit_test_teardown(powermetrics_has_the_clock_of_an_intel_gpu, release),
        cmocka_unit_test_teardown(powermetrics_has_the_clock_of_an_apple_gpu, release),
        cmocka_unit_test_teardown(tegrastats_has_clock_load_and_temperature, release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
