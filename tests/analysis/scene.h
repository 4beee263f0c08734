/* Builds a recording in memory and analyses it. */
#pragma once

#include "unit.h"

#include "analysis/result.h"
#include "os/memory.h"

#include <string.h>

static struct kj_recording recording;
static struct kj_result result;

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, clear_scene, clear_scene)

static inline int clear_scene(__attribute__((unused)) void **state)
{
    kj_result_free(&result);
    kj_recording_free(&recording);
    return 0;
}

#define SENSOR(...) kj_recording_add_series(&recording, &(struct kj_sensor_info){__VA_ARGS__})

static inline void add_reading(struct kj_series *series, double time_s, double value)
{
    *KJ_APPEND(series->readings, series->reading_count) = (struct kj_reading){time_s, value};
}

/* A hundred readings a second of constant power, as the sensor would give them. */
static inline void add_steady(struct kj_series *series, double watts, double seconds)
{
    for (int i = 0; i <= 100 * seconds; i++) {
        double joules = watts * i / 100, range = series->info.range;
        add_reading(series, i / 100.0,
                    series->info.quantity != KJ_ENERGY ? watts
                    : range > 0                        ? fmod(joules, range)
                                                       : joules);
    }
}

/* A device that runs one kernel from 0.4 s to 0.6 s. */
static inline void add_busy_device(struct kj_device_info info)
{
    uint32_t index = (uint32_t)recording.device_count;
    *KJ_APPEND(recording.devices, recording.device_count) =
        (struct kj_device){info, KJ_NONE, KJ_NONE, NAN};
    *KJ_APPEND(recording.kinds, recording.kind_count) =
        (struct kj_kind){kj_copy_text("kernel"), index, KJ_KERNEL, 0};
    *KJ_APPEND(recording.launches, recording.launch_count) =
        (struct kj_launch){0.4, 0.6, NAN, index, KJ_NONE};
}

#define DEVICE(...) add_busy_device((struct kj_device_info){__VA_ARGS__})

static inline void analyse(void)
{
    struct kj_error error;
    struct kj_analysis_options options = {.skip_s = NAN, .duration_s = NAN};
    assert_true(kj_analyse(&recording, &options, &result, &error));
}

static inline bool warned(const char *words)
{
    for (size_t i = 0; i < result.warning_count; i++)
        if (strstr(result.warnings[i], words))
            return true;
    return false;
}
