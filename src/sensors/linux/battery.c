/* Battery gauges, which show the whole machine's power while nothing else supplies it. */
#include "sensors/linux/probe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SUPPLIES = 8 };

struct battery {
    struct kj_attribute status, factors[2];
    size_t factor_count; /* power in microwatts, or microvolts and microamps */
};

struct gauge {
    uint32_t id;
    struct battery batteries[MOST_SUPPLIES];
    struct kj_attribute chargers[MOST_SUPPLIES];
    size_t battery_count, charger_count;
    struct kj_outage outage;
};

static bool is_discharging(struct battery *battery)
{
    char status[32];
    return kj_attribute_text(&battery->status, status, sizeof status) &&
           !strcmp(status, "Discharging");
}

/* Of two batteries, one may rest while the other works. */
static const char *find_outage(struct gauge *gauge)
{
    bool discharging = false, plugged_in = false;
    for (size_t i = 0; i < gauge->battery_count; i++)
        discharging |= is_discharging(&gauge->batteries[i]);
    for (size_t i = 0; i < gauge->charger_count; i++) {
        int64_t online;
        plugged_in |= kj_attribute_number(&gauge->chargers[i], &online) && online;
    }
    return discharging && !plugged_in ? NULL
                                      : "the battery was charging or full, and shows the machine's "
                                        "power only with the charger unplugged";
}

static void read_gauge(struct kj_sensors *sensors, void *state, bool fresh)
{
    struct gauge *gauge = state;
    kj_outage_track(sensors, gauge->id, &gauge->outage, find_outage(gauge), fresh);
    if (gauge->outage.cause)
        return;
    struct kj_reading_record reading = {.sensor = gauge->id, .time_ns = kj_now_ns()};
    double microwatts = 0;
    for (size_t i = 0; i < gauge->battery_count; i++) {
        struct battery *battery = &gauge->batteries[i];
        int64_t raw = 0;
        if (gauge->battery_count == 1 || is_discharging(battery))
            reading.failed |= !kj_decode_number(battery->factors, battery->factor_count, &raw);
        /* Drivers differ on the sign of a discharge. */
        microwatts += fabs((double)raw) / (battery->factor_count == 2 ? 1e6 : 1);
    }
    reading.raw = llround(fmin(microwatts, 1e18));
    reading.failed |= !reading.raw;
    kj_emit(sensors, KJ_RECORD_READING, &reading);
}

static void close_gauge(void *state)
{
    struct gauge *gauge = state;
    for (size_t i = 0; i < gauge->battery_count; i++) {
        struct battery *battery = &gauge->batteries[i];
        kj_attribute_close(&battery->status);
        for (size_t j = 0; j < battery->factor_count; j++)
            kj_attribute_close(&battery->factors[j]);
    }
    for (size_t i = 0; i < gauge->charger_count; i++)
        kj_attribute_close(&gauge->chargers[i]);
}

static void add_battery(struct gauge *gauge, const struct kj_path *folder,
                        struct kj_sensor_info *info)
{
    struct battery *battery = &gauge->batteries[gauge->battery_count++];
    size_t length = strlen(info->name);
    snprintf(info->name + length, sizeof info->name - length, "-%s", kj_path_name(folder));
    kj_attribute_open(&battery->status, kj_join(folder, "status"), info);
    bool has_power = kj_sysfs_has(folder, "power_now");
    battery->factor_count = has_power ? 1 : 2;
    kj_attribute_open(&battery->factors[0],
                      kj_join(folder, has_power ? "power_now" : "current_now"), info);
    if (!has_power)
        kj_attribute_open(&battery->factors[1], kj_join(folder, "voltage_now"), info);
}

static void add_chargers(struct gauge *gauge, const struct kj_path *folders, size_t count,
                         const char *types)
{
    for (size_t i = 0; i < count && gauge->charger_count < MOST_SUPPLIES; i++) {
        char type[32];
        if (KJ_SYSFS_TEXT(&folders[i], "type", type) && kj_matches(types, type) &&
            !kj_sysfs_is(&folders[i], "scope", "Device"))
            kj_attribute_open(&gauge->chargers[gauge->charger_count++],
                              kj_join(&folders[i], "online"), NULL);
    }
}

static bool has_gauge(const struct kj_path *folder)
{
    return kj_sysfs_is(folder, "type", "Battery") && !kj_sysfs_is(folder, "scope", "Device") &&
           !kj_sysfs_is(folder, "present", "0") &&
           (kj_sysfs_has(folder, "power_now") || kj_sysfs_has(folder, "current_now"));
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)error;
    struct gauge *gauge = kj_sensors_allocate(sensors, sizeof *gauge);
    if (!gauge)
        return true;
    struct kj_sensor_info info = {.name = "battery",
                                  .label = "battery",
                                  .quantity = KJ_POWER,
                                  .sampling = KJ_POINT,
                                  .scope = KJ_SCOPE_SYSTEM,
                                  .response = "battery",
                                  .scale = 1e-6};
    size_t count;
    struct kj_path *folders =
        kj_sysfs_list(kj_path("%s/sys/class/power_supply", options->sysroot), "*", &count);
    for (size_t i = 0; i < count && gauge->battery_count < MOST_SUPPLIES; i++)
        if (has_gauge(&folders[i]))
            add_battery(gauge, &folders[i], &info);
    /* A PC's mains adapter stands for its USB ports too. ARM Chromebooks have only the ports. */
    add_chargers(gauge, folders, count, "Mains");
    if (!gauge->charger_count)
        add_chargers(gauge, folders, count, "USB*");
    free(folders);
    struct kj_source source = {.close = close_gauge,
                               .state = gauge,
                               .thread = "battery",
                               .interval_ns = 10 * KJ_TICK,
                               .slowest_ns = KJ_SECOND};
    gauge->id = gauge->battery_count ? kj_sensor_add(sensors, &info) : 0;
    if (gauge->id && !*info.problem) {
        source.read = read_gauge;
        source.settle_ns = kj_last_resort_settle_ns(sensors, 2 * KJ_SECOND);
        if (source.settle_ns && find_outage(gauge))
            source.settle_ns = 0;
    }
    kj_source_add(sensors, &source);
    return true;
}

const struct kj_backend kj_battery_backend = {discover};
