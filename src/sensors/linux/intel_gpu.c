/* Intel's GPUs under the i915 and xe drivers. An integrated one's energy comes from RAPL. */
#include "sensors/linux/device.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    enum kj_throttle reason;
} throttles[] = {
    {"status", 0},
    {"reason_pl1", KJ_THROTTLE_POWER},
    {"reason_pl2", KJ_THROTTLE_POWER},
    {"reason_pl4", KJ_THROTTLE_CURRENT},
    {"reason_vr_tdc", KJ_THROTTLE_CURRENT},
    {"reason_thermal", KJ_THROTTLE_HEAT},
    {"reason_prochot", KJ_THROTTLE_HEAT},
    {"reason_ratl", KJ_THROTTLE_HEAT},
    {"reason_vr_thermalert", KJ_THROTTLE_HEAT},
};

/* The files that each driver keeps below a card's folder. */
struct driver {
    const char *name;
    const char *granted, *requested, *limit, *maximum;
    const char *idle, *older_idle;
    const char *throttle_folder, *throttle_status, *throttle_prefix;
};

#define XE_GT "device/tile0/gt0/"

static const struct driver i915 = {"i915",
                                   "gt_act_freq_mhz",
                                   "gt_cur_freq_mhz",
                                   "gt_max_freq_mhz",
                                   "gt_RP0_freq_mhz",
                                   "gt/gt0/rc6_residency_ms",
                                   "power/rc6_residency_ms",
                                   "gt/gt0",
                                   "throttle_reason_status",
                                   "throttle_"};
static const struct driver xe = {"xe",
                                 XE_GT "freq0/act_freq",
                                 XE_GT "freq0/cur_freq",
                                 XE_GT "freq0/max_freq",
                                 XE_GT "freq0/rp0_freq",
                                 XE_GT "gtidle/idle_residency_ms",
                                 NULL,
                                 XE_GT "freq0/throttle",
                                 "status",
                                 ""};

/* The first file says whether any other is worth reading. */
static bool decode_throttle(struct kj_attribute *files, size_t count, int64_t *raw)
{
    int64_t any, set;
    if (!kj_attribute_number(&files[0], &any))
        return false;
    *raw = 0;
    for (size_t i = 1; any && i < count; i++)
        if (kj_attribute_number(&files[i], &set) && set)
            *raw |= throttles[i].reason;
    if (any && !*raw)
        *raw = KJ_THROTTLE_OTHER;
    return true;
}

static void add_throttle(struct kj_sensors *sensors, const struct kj_sensor_info *gpu,
                         const struct driver *driver, struct kj_probe probe)
{
    struct kj_path folder = kj_join(probe.folder, driver->throttle_folder);
    char names[KJ_COUNT(throttles)][64];
    probe.folder = &folder;
    probe.decode = decode_throttle;
    probe.files[0] = driver->throttle_status;
    for (size_t i = 1; i < KJ_COUNT(throttles); i++) {
        snprintf(names[i], sizeof names[i], "%s%s", driver->throttle_prefix, throttles[i].name);
        probe.files[i] = kj_sysfs_has(&folder, names[i]) ? names[i] : "";
    }
    kj_probe_series(sensors, kj_series_of(gpu, "throttle", KJ_THROTTLE, 1), probe);
}

static void add_clocks(struct kj_sensors *sensors, const struct driver *driver,
                       const struct kj_path *card, const struct kj_path *device)
{
    struct kj_sensor_info gpu = kj_gpu_describe(driver->name, "Intel", device);
    /* The built-in GPU goes without an address, as its RAPL domain and its older OpenCL drivers do.
     */
    bool built_in = !strcmp(gpu.hardware.pci, "0000:00:02.0");
    if (built_in)
        gpu.hardware = (struct kj_hardware_id){0};
    struct kj_probe probe = {card, .sleeper = device, .rates = {KJ_CLOCK_RATE}};
    probe.files[0] = driver->granted;
    kj_probe_series(sensors, kj_series_of(&gpu, "clock", KJ_CLOCK, 1e6), probe);
    probe.files[0] = driver->requested;
    kj_probe_series(sensors, kj_series_of(&gpu, "clock-requested", KJ_CLOCK_REQUESTED, 1e6), probe);
    add_throttle(sensors, &gpu, driver, probe);

    struct kj_sensor_info idle = kj_series_of(&gpu, "idle", KJ_IDLE_TIME, 1e-3);
    idle.range = driver->older_idle ? 4294967.296 : 0;
    probe.files[0] =
        driver->older_idle && !kj_sysfs_has(card, driver->idle) ? driver->older_idle : driver->idle;
    kj_probe_series(sensors, idle, probe);

    probe.rates = (struct kj_source){KJ_SETTING_RATE};
    probe.files[0] = driver->limit;
    kj_probe_series(sensors, kj_series_of(&gpu, "clock-limit", KJ_CLOCK_LIMIT, 1e6), probe);
    probe.files[0] = driver->maximum;
    kj_probe_series(sensors, kj_series_of(&gpu, "clock-maximum", KJ_CLOCK_MAXIMUM, 1e6), probe);
}

static void add_i915(struct kj_sensors *sensors, const struct kj_path *card,
                     const struct kj_path *device)
{
    add_clocks(sensors, &i915, card, device);
}

static void add_xe(struct kj_sensors *sensors, const struct kj_path *card,
                   const struct kj_path *device)
{
    add_clocks(sensors, &xe, card, device);
}

static void add_energy(struct kj_sensors *sensors, const struct kj_chip *chip,
                       struct kj_sensor_info *info, const char *file)
{
    info->quantity = KJ_ENERGY;
    info->sampling = KJ_COUNTER;
    info->scale = 1e-6;
    kj_probe_add(sensors, info,
                 (struct kj_probe){&chip->folder, .files = {file}, .sleeper = &chip->device,
                                   .rates = {.interval_ns = KJ_TICK,
                                             .slowest_ns = 8 * KJ_TICK,
                                             .settle_ns = 200 * KJ_MILLISECOND}});
}

/* Takes the first of the files that has a value; the list ends with NULL. */
static void add_first_of(struct kj_sensors *sensors, const struct kj_chip *chip,
                         struct kj_sensor_info info, const char *const *files)
{
    bool asleep = kj_device_sleeps(&chip->device);
    for (; *files; files++)
        if ((asleep || kj_sysfs_number(&chip->folder, *files, 0) > 0) &&
            kj_probe_series(sensors, info,
                            (struct kj_probe){&chip->folder, .files = {*files},
                                              .sleeper = &chip->device,
                                              .rates = {KJ_SETTING_RATE}}))
            return;
}
#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Under xe, channel 1 is the card and channel 2 its chip; either may be missing. */
static void add_card(struct kj_sensors *sensors, const struct kj_chip *chip)
{
    struct kj_sensor_info gpu = kj_gpu_describe(chip->name, "Intel", &chip->device), outer = gpu;
    bool has_first = kj_sysfs_has(&chip->folder, "energy1_input");
    if (has_first) {
        outer.scope = strcmp(chip->name, xe.name) ? KJ_SCOPE_GPU : KJ_SCOPE_BOARD;
        add_energy(sensors, chip, &outer, "energy1_input");
    }
    if (kj_sysfs_has(&chip->folder, "energy2_input")) {
        struct kj_sensor_info inner = has_first ? kj_series_of(&gpu, "pkg", KJ_ENERGY, 1e-6) : gpu;
        KJ_SET_TEXT(inner.parent, has_first ? outer.name : "");
        add_energy(sensors, chip, &inner, "energy2_input");
    }
    add_first_of(sensors, chip, kj_series_of(&gpu, "temperature", KJ_TEMPERATURE, 1e-3),
                 FILES("temp1_input", "temp2_input"));
    add_first_of(sensors, chip, kj_series_of(&gpu, "voltage", KJ_VOLTAGE, 1e-3),
                 FILES("in0_input", "in1_input"));
    add_first_of(sensors, chip, kj_series_of(&gpu, "limit", KJ_POWER_LIMIT, 1e-6),
                 FILES("power1_max", "power2_max", "power1_cap", "power2_cap"));
    add_first_of(sensors, chip, kj_series_of(&gpu, "limit-default", KJ_POWER_DEFAULT, 1e-6),
                 FILES("power1_rated_max", "power2_rated_max"));
}

static void add_tile(struct kj_sensors *sensors, const struct kj_chip *chip)
{
    struct kj_sensor_info card = kj_gpu_describe(i915.name, "Intel", &chip->device);
    struct kj_sensor_info tile = kj_series_of(&card, strchr(chip->name, '_') + 1, KJ_ENERGY, 1e-6);
    KJ_SET_TEXT(tile.parent, card.name);
    if (kj_sysfs_has(&chip->folder, "energy1_input"))
        add_energy(sensors, chip, &tile, "energy1_input");
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)error;
    size_t count;
    struct kj_chip *chips = kj_hwmon_chips(options->sysroot, "i915|xe|i915_gt*", &count);
    for (size_t i = 0; i < count; i++)
        (strchr(chips[i].name, '_') ? add_tile : add_card)(sensors, &chips[i]);
    free(chips);
    kj_each_card(sensors, options->sysroot, i915.granted, add_i915);
    kj_each_card(sensors, options->sysroot, xe.granted, add_xe);
    return true;
}

const struct kj_backend kj_intel_gpu_backend = {discover};
