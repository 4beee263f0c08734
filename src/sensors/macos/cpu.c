/* The CPU's busy time, and facts about the machine. */
#include "record/ticks.h"
#include "sensors/macos/machine.h"
#include "sensors/series.h"

#include <inttypes.h>

static void read_busy(struct kj_sensors *sensors, void *id, bool fresh)
{
    (void)fresh;
    struct kj_reading_record reading = {.sensor = *(uint32_t *)id, .time_ns = kj_now_ns()};
    reading.failed = !kj_mac_busy_ns(&reading.raw);
    kj_emit(sensors, KJ_RECORD_READING, &reading);
}

static void add_facts(struct kj_sensors *sensors)
{
    char text[KJ_NAME_SIZE];
    kj_mac_text("kern.osproductversion", text);
    kj_fact_add(sensors, "macOS", text);
    kj_mac_text("hw.model", text);
    kj_fact_add(sensors, "model", text);
    snprintf(text, sizeof text, "%" PRId64, kj_mac_timer_hz());
    kj_fact_add(sensors, KJ_TIMER_FACT, text);
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)options, (void)error;
    add_facts(sensors);
    uint32_t *id = kj_sensors_allocate(sensors, sizeof *id);
    if (!id)
        return true;
    const struct kj_sensor_info cpu = {.name = "cpu", .label = "CPU", .scope = KJ_SCOPE_CPU};
    struct kj_sensor_info busy = kj_series_of(&cpu, "busy", KJ_BUSY_TIME, 1e-9);
    *id = kj_sensor_add(sensors, &busy);
    kj_source_add(sensors, &(struct kj_source){.read = read_busy, .state = id, KJ_CLOCK_RATE});
    return true;
}

const struct kj_backend kj_mac_cpu_backend = {discover};
