#include "unit.h"

#include "analysis/timeline.h"
#include "record/builder.h"
#include "record/ticks.h"

#define PUT(type, record, ...) kj_put(&sink, type, &(struct record){__VA_ARGS__})

static const int64_t ORIGIN_NS = 5000000000000, LAUNCH_NS = 2000000;
static const double TICK_NS = 125.0 / 3;

/* The length of the last of some 2 ms launches, of which only the first samples the clock. One
 * more has no length. */
static double seconds_of(enum kj_device_type type, double unit_ns, int launches, int64_t linger_ns)
{
    struct kj_recording recording;
    kj_recording_init(&recording);
    struct kj_builder *builder = kj_builder_new(&recording, 0);
    struct kj_sink sink = kj_builder_sink(builder, 1);
    PUT(KJ_RECORD_FACT, kj_fact_record, KJ_TIMER_FACT, "24000000");
    PUT(KJ_RECORD_PROCESS, kj_process_record, 1, "OpenCL", "app", ORIGIN_NS);
    PUT(KJ_RECORD_DEVICE, kj_device_info, .id = 1, .type = type, .clock = 1);
    PUT(KJ_RECORD_KIND, kj_kind_record, 1, 1, KJ_KERNEL, 1, "kernel");
    PUT(KJ_RECORD_CLOCK, kj_clock_record, 1, ORIGIN_NS - 9000, ORIGIN_NS + 9000,
        llround(ORIGIN_NS / unit_ns));
    int64_t now_ns = ORIGIN_NS;
    for (int i = 0; i < launches; i++, now_ns += LAUNCH_NS)
        PUT(KJ_RECORD_LAUNCH, kj_launch_record, 1, 1, 1, llround(now_ns / unit_ns),
            llround((now_ns + LAUNCH_NS) / unit_ns), now_ns - 9000);
    int64_t last_time = llround(now_ns / unit_ns);
    PUT(KJ_RECORD_LAUNCH, kj_launch_record, 1, 1, 1, last_time, last_time, 0);
    PUT(KJ_RECORD_END, kj_end_record, now_ns + linger_ns);
    kj_builder_free(builder);
    kj_align_clocks(&recording);
    assert_int_equal(recording.launch_count, launches);
    assert_int_equal(recording.losses[0].launches, 1);
    const struct kj_launch *last = &recording.launches[launches - 1];
    double seconds = last->end_s - last->start_s;
    kj_recording_free(&recording);
    return seconds;
}

UNIT_TEST(ticks_show_as_launches_that_start_before_they_were_issued)
{
    assert_near(seconds_of(KJ_DEVICE_CPU, TICK_NS, 2, 1000000000), 2e-3, 1e-6);
}

UNIT_TEST(nanoseconds_show_as_ticks_that_would_outlast_the_program)
{
    assert_near(seconds_of(KJ_DEVICE_GPU, 1, 1, 1000000), 2e-3, 1e-6);
}

UNIT_TEST(a_lone_launch_is_in_ticks_only_on_a_gpu)
{
    assert_near(seconds_of(KJ_DEVICE_GPU, TICK_NS, 1, 1000000000), 2e-3, 1e-6);
    assert_near(seconds_of(KJ_DEVICE_CPU, 1, 1, 1000000000), 2e-3, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_show_as_launches_that_start_before_they_were_issued),
        cmocka_unit_test(nanoseconds_show_as_ticks_that_would_outlast_the_program),
        cmocka_unit_test(a_lone_launch_is_in_ticks_only_on_a_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
