/* Paces bursts against simulated sensors, on a simulated clock. */
#include "analysis/fit/numbers.h"
#include "analysis/replays/replays.h"
#include "cli/bench/pacing.h"
#include "os/memory.h"
#include "os/os.h"
#include "record/builder.h"
#include "unit.h"

#include <math.h>

#define TICK_NS KJ_MILLISECOND

struct machine {
    struct kj_sensor_info sensor;
    double idle_w, noise_w, drift_w; /* of a reading, and of the background over ten seconds */
    double step_w;
    double cap_after_s; /* so long above its limit, the device slows down */
};

/* A battery at 7.6 V whose gauge gives the mean current of each second in steps of 1 mA. */
static const struct machine chromebook = {.sensor = {.id = 1,
                                                     .name = "battery",
                                                     .quantity = KJ_POWER,
                                                     .sampling = KJ_AVERAGE,
                                                     .scope = KJ_SCOPE_SYSTEM,
                                                     .scale = 1e-6,
                                                     .period_s = 1},
                                          .idle_w = 4,
                                          .noise_w = 0.1,
                                          .drift_w = 0.1,
                                          .step_w = 7.6e-3};

static const struct machine capped_card = {.sensor = {.id = 1,
                                                      .name = "card",
                                                      .quantity = KJ_POWER,
                                                      .sampling = KJ_AVERAGE,
                                                      .scope = KJ_SCOPE_BOARD,
                                                      .scale = 1e-6,
                                                      .period_s = 0.02,
                                                      .limit_w = 700},
                                           .idle_w = 120,
                                           .noise_w = 3,
                                           .step_w = 1e-3,
                                           .cap_after_s = 0.05};

static struct world {
    const struct machine *machine;
    struct kj_recording recording;
    struct kj_builder *builder;
    struct kj_sink sink;
    int64_t now_ns;
    double kernel_w, drawn_w, joules, background_w;
    uint64_t seed;
    uint32_t last_id;
} world;

static int64_t now_ns(void)
{
    return world.now_ns;
}

static void take_reading(void)
{
    const struct machine *machine = world.machine;
    double period_s = machine->sensor.period_s, kept = exp(-period_s / 10);
    world.background_w = kept * world.background_w +
                         sqrt(1 - kept * kept) * machine->drift_w * kj_random_normal(&world.seed);
    double watts = machine->idle_w + world.background_w + world.joules / period_s +
                   machine->noise_w * kj_random_normal(&world.seed);
    int64_t raw = llround(round(watts / machine->step_w) * machine->step_w * 1e6);
    kj_put(&world.sink, KJ_RECORD_READING,
           &(struct kj_reading_record){1, false, world.now_ns, raw});
    world.joules = 0;
}

static void sleep_until(int64_t time_ns)
{
    while (world.now_ns < time_ns) {
        world.now_ns += TICK_NS;
        world.joules += world.drawn_w * TICK_NS / 1e9;
        if (world.now_ns % llround(world.machine->sensor.period_s * 1e9) == 0)
            take_reading();
    }
}

/* Each repeat takes one tick. */
static bool burst(void *unused, const struct kj_burst_order *order, struct kj_burst_times *times)
{
    const struct machine *machine = world.machine;
    int64_t start_ns = world.now_ns, end_ns = start_ns + order->repeats * TICK_NS;
    world.drawn_w = world.kernel_w;
    if (machine->cap_after_s > 0 && end_ns - start_ns > machine->cap_after_s * 1e9) {
        sleep_until(start_ns + (int64_t)(machine->cap_after_s * 1e9));
        world.drawn_w = fmin(world.kernel_w, machine->sensor.limit_w - machine->idle_w);
    }
    sleep_until(end_ns);
    world.drawn_w = 0;
    *times = (struct kj_burst_times){start_ns, end_ns, end_ns - start_ns, 0};
    return !unused;
}

static const struct kj_analysis_options whole_run = {.skip_s = NAN, .duration_s = NAN};

static struct kj_burst_power measure(void *unused, size_t count, double lead_s)
{
    (void)unused;
    const struct kj_burst *first = world.recording.bursts + world.recording.burst_count - count;
    struct kj_time_range window = {first->start_s - lead_s, (double)world.now_ns / 1e9};
    return kj_measure_cut(
        kj_cut_out_bursts(&world.recording, (struct kj_burst_run){first, count, window}),
        &whole_run);
}

static void begin(const struct machine *machine, uint64_t seed)
{
    world = (struct world){.machine = machine, .seed = seed};
    kj_recording_init(&world.recording);
    world.builder = kj_builder_new(&world.recording, 1);
    world.sink = kj_builder_sink(world.builder, 0);
    kj_put(&world.sink, KJ_RECORD_SENSOR, &machine->sensor);
    sleep_until(3 * KJ_SECOND);
}

/* Returns the seconds that it took. */
static double replay(uint32_t units, double kernel_w)
{
    uint32_t id = ++world.last_id;
    const struct kj_sensor_info *sensor = &world.machine->sensor;
    kj_put(&world.sink, KJ_RECORD_DEVICE,
           &(struct kj_device_info){id, "GPU", KJ_DEVICE_GPU, .compute_units = units});
    kj_put(&world.sink, KJ_RECORD_KIND, &(struct kj_kind_record){id, id, KJ_KERNEL, units, "k"});
    struct kj_pace pace = {.like = {.kind = id, .units = units},
                           .sensors = {.step_s = sensor->period_s,
                                       .response_s = sensor->period_s,
                                       .limit_w = sensor->limit_w > 0 ? sensor->limit_w : NAN},
                           .precision = 0.02,
                           .limit_s = kj_usual_limit_s(sensor->period_s)};
    int64_t start_ns = world.now_ns, gap_end_ns = 0;
    world.kernel_w = kernel_w;
    assert_true(
        kj_pace_bursts(&(struct kj_rig){NULL, now_ns, sleep_until, burst, measure, world.sink},
                       &pace, &gap_end_ns));
    return (double)(world.now_ns - start_ns) / 1e9;
}

static void analyse(struct kj_result *result)
{
    struct kj_error error;
    assert_true(kj_analyse(&world.recording, &whole_run, result, &error));
}

static void end(struct kj_result *result)
{
    kj_result_free(result);
    kj_builder_free(world.builder);
    kj_recording_free(&world.recording);
}

UNIT_TEST(a_battery_gauge_gives_a_kernel_and_the_power_of_a_core)
{
    enum { SEEDS = 10 };
    int covered = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        struct kj_result result;
        begin(&chromebook, (uint64_t)seed);
        assert_true(replay(4, 1.5) <= 121);
        replay(2, 0.9);
        analyse(&result);
        const struct kj_burst_power *power = &result.replays->rows[0].power;
        assert_int_equal(result.replays->sweep_count, 1);
        const struct kj_unit_sweep *sweep = result.replays->sweeps;
        assert_near(power->watts - power->idle_w, 1.5, 0.15);
        assert_near(sweep->unit_w, 0.3, 0.06);
        assert_near(sweep->scaling, 1, 0.01);
        covered += fabs(sweep->unit_w - 0.3) <= sweep->unit_margin_w;
        end(&result);
    }
    assert_in_range(covered, SEEDS - 2, SEEDS);
}

UNIT_TEST(bursts_stay_under_the_power_cap)
{
    struct kj_result result;
    begin(&capped_card, 1);
    assert_true(replay(132, 690) <= 2);
    analyse(&result);
    assert_near(result.replays->rows[0].power.watts, 810, 16);
    end(&result);
}

/* Two kernels of the program take turns, on the device of the latest replay. */
static void run_loop(const double watts[2], int64_t ticks_each)
{
    uint32_t device = world.last_id, kinds[2];
    for (int i = 0; i < 2; i++) {
        kinds[i] = ++world.last_id;
        kj_put(&world.sink, KJ_RECORD_KIND,
               &(struct kj_kind_record){kinds[i], device, KJ_KERNEL, 132, i ? "other" : "k"});
    }
    sleep_until(world.now_ns + KJ_SECOND / 5);
    for (int i = 0; i < 1000; i++) {
        int64_t end_ns = world.now_ns + ticks_each * TICK_NS;
        kj_put(
            &world.sink, KJ_RECORD_LAUNCH,
            &(struct kj_launch_record){kinds[i % 2], .start_ns = world.now_ns, .end_ns = end_ns});
        world.drawn_w = watts[i % 2];
        sleep_until(end_ns);
    }
    world.drawn_w = 0;
    sleep_until(world.now_ns + KJ_SECOND / 5);
}

static double watts_of(const struct kj_kernel_row *kernel)
{
    return kernel->tally.energy.joules / kernel->tally.known_s;
}

UNIT_TEST(replaying_one_kernel_of_a_loop_settles_the_other)
{
    struct kj_result result;
    begin(&capped_card, 2);
    replay(132, 400);
    run_loop((double[]){400, 100}, 1);
    analyse(&result);
    assert_int_equal(result.kernels[0].basis, KJ_MEASURED);
    assert_near(watts_of(&result.kernels[0]), 520, 10);
    assert_int_equal(result.kernels[1].basis, KJ_FITTED);
    assert_near(watts_of(&result.kernels[1]), 220, 20);
    assert_true(result.outside_j > 0);
    end(&result);
}

UNIT_TEST(a_replay_that_warm_caches_speed_up_claims_no_certainty)
{
    struct kj_result result;
    begin(&capped_card, 3);
    replay(132, 400);
    run_loop((double[]){220, 100}, 2);
    analyse(&result);
    const struct kj_tally *tally = &result.kernels[0].tally;
    assert_true(tally->energy.low_j / tally->known_s < 340);
    assert_true(tally->energy.high_j / tally->known_s > 340);
    end(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_battery_gauge_gives_a_kernel_and_the_power_of_a_core),
        cmocka_unit_test(bursts_stay_under_the_power_cap),
        cmocka_unit_test(replaying_one_kernel_of_a_loop_settles_the_other),
        cmocka_unit_test(a_replay_that_warm_caches_speed_up_claims_no_certainty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
