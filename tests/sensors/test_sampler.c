#include "sensors/backend.h"
#include "unit.h"

#include <stdatomic.h>

enum { MOST = 4096 };

struct log {
    struct kj_reading_record readings[MOST];
    atomic_size_t count;
    uint32_t id;
};

static void put(void *context, enum kj_record_type type, const void *record)
{
    struct log *log = context;
    const struct kj_reading_record *reading = record;
    if (type == KJ_RECORD_READING && reading->sensor == log->id && log->count < MOST)
        log->readings[log->count++] = *reading;
}

/* The tests' own folder has no sys/ in it. */
static struct kj_sensors *open_with(struct log *log, enum kj_quantity quantity)
{
    struct kj_error error;
    struct kj_sensors *sensors =
        kj_sensors_open(&(struct kj_sensor_options){.sysroot = "."}, &error);
    assert_non_null(sensors);
    log->id =
        kj_sensor_add(sensors, &(struct kj_sensor_info){.name = "test", .quantity = quantity});
    return sensors;
}

static void start(struct kj_sensors *sensors, struct log *log)
{
    struct kj_error error;
    assert_true(kj_sampler_start(sensors, (struct kj_sink){put, log}, &error));
}

static void read_one(struct kj_sensors *sensors, void *state, bool fresh)
{
    kj_emit_reading(sensors, ((struct log *)state)->id, kj_now_ns(), fresh);
}

static void of_equal_values_the_ends_and_one_a_second_are_kept(void **state)
{
    (void)state;
    static struct log log;
    struct kj_sensors *sensors = open_with(&log, KJ_CLOCK);
    start(sensors, &log);
    for (int64_t tenth = 0; tenth < 20; tenth++)
        kj_emit_reading(sensors, log.id, tenth * KJ_SECOND / 10, tenth < 15 ? 800 : 1200);
    kj_sensors_close(sensors);
    const int64_t tenths[] = {0, 10, 14, 15, 19}, values[] = {800, 800, 800, 1200, 1200};
    assert_int_equal(log.count, KJ_COUNT(tenths));
    for (size_t i = 0; i < KJ_COUNT(tenths); i++) {
        assert_int_equal(log.readings[i].time_ns, tenths[i] * KJ_SECOND / 10);
        assert_int_equal(log.readings[i].raw, values[i]);
    }
}

static void a_slow_source_is_read_at_each_mark_and_after_a_restart(void **state)
{
    (void)state;
    static struct log log;
    struct kj_sensors *sensors = open_with(&log, KJ_ENERGY);
    kj_source_add(sensors, &(struct kj_source){
                               .read = read_one, .state = &log, .interval_ns = 3600 * KJ_SECOND});
    for (size_t round = 0; round < 2; round++) {
        start(sensors, &log);
        assert_int_equal(log.count, 3 * round + 1);
        int64_t before_ns = kj_now_ns();
        kj_sampler_read_now(sensors);
        assert_int_equal(log.count, 3 * round + 2);
        assert_in_range(log.readings[log.count - 1].time_ns, before_ns, kj_now_ns());
        kj_sampler_stop(sensors);
        assert_int_equal(log.count, 3 * round + 3);
    }
    kj_sensors_close(sensors);
}

static atomic_bool starved, blocked_once;

/* Blocks until the other source has been read many times, which on one thread would be never. */
static void read_blocking(struct kj_sensors *sensors, void *state, bool fresh)
{
    (void)sensors;
    (void)fresh;
    const struct log *log = state;
    int64_t deadline_ns = kj_now_ns() + 30 * KJ_SECOND;
    while (log->count < 10 && kj_now_ns() < deadline_ns)
        kj_sleep_until(kj_now_ns() + KJ_MILLISECOND);
    starved |= log->count < 10;
    blocked_once = true;
}

static void a_source_that_blocks_starves_no_other(void **state)
{
    (void)state;
    static struct log log;
    struct kj_sensors *sensors = open_with(&log, KJ_POWER);
    kj_source_add(sensors, &(struct kj_source){.read = read_blocking,
                                               .state = &log,
                                               .interval_ns = KJ_TICK,
                                               .thread = "slow"});
    kj_source_add(sensors,
                  &(struct kj_source){.read = read_one, .state = &log, .interval_ns = KJ_TICK});
    start(sensors, &log);
    kj_sensors_close(sensors);
    assert_true(blocked_once);
    assert_false(starved);
}

static void read_late_once(struct kj_sensors *sensors, void *state, bool fresh)
{
    read_one(sensors, state, fresh);
    if (((struct log *)state)->count == 2)
        kj_sleep_until(kj_now_ns() + 10 * KJ_TICK);
}

static void missed_turns_are_not_made_up_in_a_bunch(void **state)
{
    (void)state;
    static struct log log;
    struct kj_sensors *sensors = open_with(&log, KJ_POWER);
    kj_source_add(sensors, &(struct kj_source){
                               .read = read_late_once, .state = &log, .interval_ns = KJ_TICK});
    start(sensors, &log);
    while (log.count < 8)
        kj_sleep_until(kj_now_ns() + KJ_TICK);
    kj_sensors_close(sensors);
    for (size_t i = 1; i < 8; i++)
        assert_true(log.readings[i].time_ns - log.readings[i - 1].time_ns >= KJ_TICK / 4);
}

static void names_are_made_unique(void **state)
{
    (void)state;
    static struct log log;
    struct kj_sensors *sensors = open_with(&log, KJ_POWER);
    struct kj_sensor_info again = {.name = "test"};
    kj_sensor_add(sensors, &again);
    assert_string_equal(again.name, "test.2");
    kj_sensors_close(sensors);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_equal_values_the_ends_and_one_a_second_are_kept),
        cmocka_unit_test(a_slow_source_is_read_at_each_mark_and_after_a_restart),
        cmocka_unit_test(a_source_that_blocks_starves_no_other),
        cmocka_unit_test(missed_turns_are_not_made_up_in_a_bunch),
        cmocka_unit_test(names_are_made_unique),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
