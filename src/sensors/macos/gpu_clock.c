#include "sensors/macos/gpu_clock.h"

#include "sensors/series.h"

#include <math.h>

/* Returns the highest. The table's first entry is the state OFF. */
static uint32_t read_table(const struct kj_apple *apple, uint32_t hz[KJ_MOST_STATES])
{
    struct {
        uint32_t hz, voltage;
    } table[1 + KJ_MOST_STATES];
    uint32_t manager = kj_io_service(apple, "AppleARMIODevice", "pmgr"), highest = 0;
    if (!manager)
        return 0;
    kj_cf key = kj_cf_string(apple, "voltage-states9");
    kj_cf data = key ? apple->IORegistryEntryCreateCFProperty(manager, key, NULL, 0) : NULL;
    size_t count = kj_cf_bytes(apple, data, table, sizeof table) / sizeof *table;
    for (size_t i = 1; i < count; i++) {
        hz[i - 1] = table[i].hz;
        highest = table[i].hz > highest ? table[i].hz : highest;
    }
    kj_cf_release(apple, data);
    kj_cf_release(apple, key);
    apple->IOObjectRelease(manager);
    return highest;
}

void kj_gpu_clock_add(struct kj_sensors *sensors, struct kj_gpu_clock *clock,
                      const struct kj_apple *apple, const struct kj_sensor_info *gpu)
{
    struct kj_sensor_info info = kj_series_of(gpu, "load", KJ_LOAD, 1e-3);
    clock->load_id = kj_sensor_add(sensors, &info);
    uint32_t highest = read_table(apple, clock->hz);
    if (!highest)
        return;
    info = kj_series_of(gpu, "clock", KJ_CLOCK, 1e6);
    clock->clock_id = kj_sensor_add(sensors, &info);
    kj_constant_add(sensors, kj_series_of(gpu, "clock-maximum", KJ_CLOCK_MAXIMUM, 1), highest);
}

int64_t kj_gpu_clock_read(struct kj_sensors *sensors, struct kj_gpu_clock *clock,
                          const struct kj_subscription *subscription)
{
    const struct kj_residency *now = &subscription->gpu, *before = &clock->before;
    double awake = 0, cycles = 0;
    for (size_t i = 0; i < now->count; i++) {
        double time = (double)(now->awake[i] - before->awake[i]);
        awake += time;
        cycles += time > 0 && !clock->hz[i] ? NAN : time * clock->hz[i];
    }
    double all = awake + (double)(now->asleep - before->asleep);
    if (!now->count || all == 0)
        return 0;
    bool comparable = before->count == now->count && awake >= 0 && all >= awake;
    int64_t span_ns = subscription->sampled_ns - clock->before_ns;
    clock->before = *now;
    clock->before_ns = subscription->sampled_ns;
    if (!comparable)
        return 0;
    int64_t middle_ns = subscription->sampled_ns - span_ns / 2;
    kj_emit_reading(sensors, clock->load_id, middle_ns, llround(1e3 * awake / all));
    if (isnan(cycles))
        kj_emit_failure(sensors, clock->clock_id, middle_ns);
    else
        kj_emit_reading(sensors, clock->clock_id, middle_ns,
                        awake > 0 ? llround(cycles / awake / 1e6) : 0);
    return llround(awake / all * (double)span_ns);
}
