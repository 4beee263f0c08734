/* Intel's and AMD's RAPL counters, through /sys/class/powercap. */
#include "sensors/linux/probe.h"
#include "sensors/rapl.h"

#include <stdlib.h>
#include <string.h>

struct zone {
    struct kj_sensor_info info;
    struct kj_attribute energy;
    struct kj_reading_record reading;
    const struct zone *first_die;
    int64_t previous, equal, compared;
};

struct zones {
    size_t count;
    struct zone items[];
};

/* Some processors show one counter under the name of every die. Separate counters that are moving
 * are all but never equal, while one counter read twice seldom moves in between. */
static void compare_dies(struct kj_sensors *sensors, struct zone *zone)
{
    const struct zone *first = zone->first_die;
    if (first->reading.failed || zone->reading.failed ||
        (zone->compared && first->reading.raw == zone->previous))
        return;
    zone->previous = first->reading.raw;
    zone->compared++;
    zone->equal += zone->reading.raw == first->reading.raw;
    bool same = zone->equal * 4 > zone->compared;
    if (same != (*zone->info.repeats != '\0')) {
        KJ_SET_TEXT(zone->info.repeats, same ? first->info.name : "");
        kj_sensor_update(sensors, &zone->info);
    }
}

static void read_zones(struct kj_sensors *sensors, void *state, bool fresh)
{
    (void)fresh;
    struct zones *zones = state;
    for (struct zone *zone = zones->items; zone < zones->items + zones->count; zone++) {
        zone->reading = kj_read_files(zone->info.id, kj_decode_number, &zone->energy, 1);
        kj_emit(sensors, KJ_RECORD_READING, &zone->reading);
        if (zone->first_die)
            compare_dies(sensors, zone);
    }
}

static void close_zones(void *state)
{
    struct zones *zones = state;
    for (size_t i = 0; i < zones->count; i++)
        kj_attribute_close(&zones->items[i].energy);
}

/* Splits "package-0-die-1" into its domain, in place, and its place. */
static const char *split_name(char *name)
{
    char *dash = strchr(name, '-');
    if (!dash)
        return "";
    *dash = '\0';
    return dash + 1;
}

static struct kj_sensor_info describe(const struct kj_path *folder)
{
    char name[KJ_NAME_SIZE], outer_name[KJ_NAME_SIZE];
    if (!KJ_SYSFS_TEXT(folder, "name", name))
        KJ_SET_TEXT(name, "zone");
    const char *place = split_name(name), *entry = kj_path_name(folder);
    if (strchr(entry, ':') != strrchr(entry, ':')) {
        struct kj_path outer = *folder;
        *strrchr(outer.text, ':') = '\0';
        KJ_SYSFS_TEXT(&outer, "name", outer_name);
        place = split_name(outer_name);
    }
    struct kj_sensor_info info = kj_rapl_describe(name, place);
    info.scale = 1e-6;
    int64_t range = kj_sysfs_number(folder, "max_energy_range_uj", 0);
    info.range = range > 0 ? (double)range * info.scale : 0;
    return info;
}

static const struct zone *find_first_die(const struct zones *zones, const char *name)
{
    const char *die = strstr(name, "-die-");
    for (size_t i = 0; die && i < zones->count; i++)
        if (!strncmp(zones->items[i].info.name, name, (size_t)(die - name) + strlen("-die-")))
            return &zones->items[i];
    return NULL;
}

static void add_limit(struct kj_sensors *sensors, const struct kj_sensor_info *package,
                      const struct kj_path *folder)
{
    /* Firmware that sets no limit leaves the register's greatest value, about 4 kW. */
    int64_t microwatts = kj_sysfs_number(folder, "constraint_0_power_limit_uw", 0);
    if (package->scope == KJ_SCOPE_PACKAGE && !*package->repeats && microwatts > 0 &&
        microwatts < 2000000000)
        kj_probe_series(sensors, kj_series_of(package, "limit", KJ_POWER_LIMIT, 1e-6),
                        (struct kj_probe){folder, .files = {"constraint_0_power_limit_uw"},
                                          .rates = {KJ_SETTING_RATE}});
}

static void add_zone(struct kj_sensors *sensors, struct zones *zones, const struct kj_path *folder,
                     bool second_way)
{
    struct zone *zone = &zones->items[zones->count];
    *zone = (struct zone){.info = describe(folder)};
    struct kj_sensor_info *info = &zone->info;
    if (second_way) {
        const struct kj_sensor_info first_way = *info;
        KJ_SET_TEXT(info->repeats, first_way.name);
        snprintf(info->name, sizeof info->name, "mmio-%s", first_way.name);
    } else {
        zone->first_die = find_first_die(zones, info->name);
    }
    bool readable = kj_attribute_open(&zone->energy, kj_join(folder, "energy_uj"), info);
    bool tells_nothing_new = !readable && second_way && kj_sensor_named(sensors, info->repeats);
    if (!tells_nothing_new && kj_sensor_add(sensors, info) && readable)
        zones->count++;
    else
        kj_attribute_close(&zone->energy);
    add_limit(sensors, info, folder);
}

static void add_zones(struct kj_sensors *sensors, const char *sysroot, const char *pattern,
                      bool second_way)
{
    size_t count;
    struct kj_path *folders =
        kj_sysfs_list(kj_path("%s/sys/class/powercap", sysroot), pattern, &count);
    struct zones *zones = kj_sensors_allocate(sensors, sizeof *zones + count * sizeof(struct zone));
    for (size_t i = 0; zones && i < count; i++)
        if (kj_sysfs_has(&folders[i], "energy_uj"))
            add_zone(sensors, zones, &folders[i], second_way);
    if (zones && zones->count)
        kj_source_add(sensors,
                      &(struct kj_source){
                          .read = read_zones, .close = close_zones, .state = zones, KJ_RAPL_RATES});
    free(folders);
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)error;
    add_zones(sensors, options->sysroot, "intel-rapl:*", false);
    add_zones(sensors, options->sysroot, "intel-rapl-mmio:*", true);
    return true;
}

const struct kj_backend kj_powercap_backend = {discover};
