#include "analysis/scene.h"
#include "analysis/timeline.h"

#include <stdlib.h>

static double other_clock(double host_s)
{
    return 3 + host_s * (1 + 100e-6) + 2e-8 * host_s * host_s;
}

static struct kj_clock *add_device_with_own_clock(void)
{
    DEVICE(.type = KJ_DEVICE_GPU);
    recording.launch_count = 0;
    recording.devices[0].clock = 0;
    return KJ_APPEND(recording.clocks, recording.clock_count);
}

static void add_launch(double host_s, double issued_s)
{
    *KJ_APPEND(recording.launches, recording.launch_count) =
        (struct kj_launch){other_clock(host_s), other_clock(host_s + 1e-3), issued_s, 0, KJ_NONE};
}

UNIT_TEST(offset_and_drift_are_followed_through_loose_samples)
{
    struct kj_clock *clock = add_device_with_own_clock();
    unsigned seed = 1;
    for (int i = 0; i < 2400; i++) {
        double host_s = i / 4.0, width_s = rand_r(&seed) % 3 ? 20e-6 : 0.05;
        double earliest_s = host_s - width_s * rand_r(&seed) / RAND_MAX;
        *KJ_APPEND(clock->samples, clock->sample_count) =
            (struct kj_clock_sample){earliest_s, earliest_s + width_s, other_clock(host_s)};
    }
    for (int i = 600; i >= 0; i--)
        add_launch(i, NAN);
    kj_align_clocks(&recording);
    for (int i = 0; i <= 600; i++) {
        assert_near(recording.launches[i].start_s, i, 20e-6);
        assert_near(recording.launches[i].end_s - recording.launches[i].start_s, 1e-3, 1e-7);
    }
}

UNIT_TEST(without_samples_the_launch_that_waited_least_sets_the_offset)
{
    add_device_with_own_clock();
    add_launch(0.1, 0.05);
    add_launch(0.2, 0.2 - 1e-5);
    kj_align_clocks(&recording);
    assert_near(recording.launches[0].start_s, 0.1, 1e-4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(offset_and_drift_are_followed_through_loose_samples),
        SCENE_TEST(without_samples_the_launch_that_waited_least_sets_the_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
