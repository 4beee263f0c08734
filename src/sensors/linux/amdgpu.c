/* AMD's cards and APUs. */
#include "sensors/linux/device.h"

#include <stdlib.h>
#include <string.h>

/* From RDNA 3 on, cards set the hot spot's bit even when cold, so it counts only near its limit. */
static bool is_hot_spot_at_limit(const uint8_t *table, struct kj_attribute *limit)
{
    enum { HOT_SPOT_AT = 6, MARGIN_C = 5 };
    uint16_t celsius;
    int64_t limit_mc;
    memcpy(&celsius, table + HOT_SPOT_AT, sizeof celsius);
    return table[2] == 1 && celsius != UINT16_MAX && kj_attribute_number(limit, &limit_mc) &&
           limit_mc > 0 && celsius + MARGIN_C >= limit_mc / 1000;
}

/* gpu_metrics is a binary table. From versions 1.3 and 2.2 on, for as long as the layout is only
 * extended, it has 64 bits of reasons that mean the same on every chip. */
static bool decode_throttle(struct kj_attribute *files, size_t count, int64_t *raw)
{
    enum { HOT_SPOT = 1 << 4 };
    uint8_t table[128] = {0};
    size_t size = kj_attribute_bytes(files, table, sizeof table);
    size_t at = table[2] == 1 && table[3] == 3 ? 112 : table[2] == 2 && table[3] >= 2 ? 120 : 0;
    uint64_t bits;
    if (!at || size < at + sizeof bits)
        return false;
    memcpy(&bits, table + at, sizeof bits);
    uint64_t heat = bits >> 32 & 0xffffff;
    if (heat == HOT_SPOT && !(count > 1 && is_hot_spot_at_limit(table, &files[1])))
        heat = 0;
    *raw = (bits & 0xffff ? KJ_THROTTLE_POWER : 0) |
           (bits >> 16 & 0xffff ? KJ_THROTTLE_CURRENT : 0) | (heat ? KJ_THROTTLE_HEAT : 0) |
           (bits >> 56 ? KJ_THROTTLE_OTHER : 0);
    return bits != UINT64_MAX;
}

static bool can_decode(const struct kj_path *folder, const char *name, kj_decoder *decode)
{
    struct kj_attribute file;
    int64_t raw;
    bool sound = kj_attribute_open(&file, kj_join(folder, name), NULL) && decode(&file, 1, &raw);
    kj_attribute_close(&file);
    return sound;
}

/* Each read asks the card's firmware, which can take a millisecond. */
static struct kj_probe probe_of(const struct kj_chip *chip, const struct kj_path *folder,
                                const char *file, struct kj_source rates)
{
    KJ_SET_TEXT(rates.thread, "amdgpu");
    return (struct kj_probe){folder, .files = {file}, .sleeper = &chip->device, .rates = rates};
}

/* Any of the files may be missing, and the instant one may be there and never answer. */
static const char *power_file(const struct kj_chip *chip, bool asleep)
{
    if (kj_sysfs_has(&chip->folder, "energy1_input"))
        return "energy1_input";
    bool has_input = kj_sysfs_has(&chip->folder, "power1_input");
    if (!kj_sysfs_has(&chip->folder, "power1_average"))
        return has_input ? "power1_input" : NULL;
    return has_input && (asleep || can_decode(&chip->folder, "power1_input", kj_decode_number))
               ? "power1_input"
               : "power1_average";
}

static void add_power(struct kj_sensors *sensors, const struct kj_chip *chip,
                      struct kj_sensor_info *gpu, bool asleep)
{
    const char *file = power_file(chip, asleep);
    if (!file)
        return;
    struct kj_sensor_info info = *gpu;
    bool counts = kj_matches("energy*", file);
    info.quantity = counts ? KJ_ENERGY : KJ_POWER;
    info.sampling = counts ? KJ_COUNTER : KJ_POINT;
    info.scale = 1e-6;
    if (kj_sysfs_is(&chip->folder, "in1_label", "vddnb") ||
        kj_sysfs_is(&chip->folder, "power1_label", "slowPPT")) {
        const struct kj_sensor_info *package = kj_readable_sensor(sensors, KJ_SCOPE_PACKAGE);
        info.scope = KJ_SCOPE_PACKAGE;
        KJ_SET_TEXT(info.label, "AMD APU");
        KJ_SET_TEXT(info.repeats, package && !*package->hardware.pci ? package->name : "");
    } else if (!asleep) {
        int64_t cap = kj_sysfs_number(&chip->folder, "power1_cap", 0);
        int64_t usual = kj_sysfs_number(&chip->folder, "power1_cap_default", 0);
        info.limit_w = (double)(cap > usual ? cap : usual) / 1e6;
    }
    struct kj_source rates = {
        .interval_ns = 2 * KJ_TICK, .slowest_ns = 16 * KJ_TICK, .settle_ns = 200 * KJ_MILLISECOND};
    kj_probe_add(sensors, &info, probe_of(chip, &chip->folder, file, rates));
    KJ_SET_TEXT(gpu->name, info.name);
}

static const struct {
    const char *suffix, *file;
    enum kj_quantity quantity;
    bool with_device;
    double scale;
    kj_decoder *decode;
    struct kj_source rates;
} series[] = {
    {"clock", "freq1_input", KJ_CLOCK, false, 1, NULL, {KJ_CLOCK_RATE}},
    {"clock-maximum",
     "pp_dpm_sclk",
     KJ_CLOCK_MAXIMUM,
     true,
     1e6,
     kj_decode_highest,
     {KJ_SETTING_RATE}},
    {"load", "gpu_busy_percent", KJ_LOAD, true, 0.01, NULL, {KJ_STATE_RATE}},
    {"temperature", "temp1_input", KJ_TEMPERATURE, false, 1e-3, NULL, {KJ_STATE_RATE}},
    /* An MI300 has only its hot spot's. */
    {"temperature", "temp2_input", KJ_TEMPERATURE, false, 1e-3, NULL, {KJ_STATE_RATE}},
    {"voltage", "in0_input", KJ_VOLTAGE, false, 1e-3, NULL, {KJ_STATE_RATE}},
    {"limit", "power1_cap", KJ_POWER_LIMIT, false, 1e-6, NULL, {KJ_SETTING_RATE}},
    {"limit-default", "power1_cap_default", KJ_POWER_DEFAULT, false, 1e-6, NULL, {KJ_SETTING_RATE}},
};

static void add_throttle(struct kj_sensors *sensors, const struct kj_chip *chip,
                         const struct kj_sensor_info *gpu, bool asleep)
{
    struct kj_probe probe =
        probe_of(chip, &chip->folder, "device/gpu_metrics", (struct kj_source){KJ_CLOCK_RATE});
    probe.files[1] = kj_sysfs_has(&chip->folder, "temp2_crit") ? "temp2_crit" : NULL;
    probe.decode = decode_throttle;
    if (asleep || can_decode(probe.folder, probe.files[0], probe.decode))
        kj_probe_series(sensors, kj_series_of(gpu, "throttle", KJ_THROTTLE, 1), probe);
}

static void add_chip(struct kj_sensors *sensors, const struct kj_chip *chip)
{
    struct kj_sensor_info gpu = kj_gpu_describe("amdgpu", "AMD", &chip->device);
    bool asleep = kj_device_sleeps(&chip->device);
    add_power(sensors, chip, &gpu, asleep);
    for (size_t i = 0; i < KJ_COUNT(series); i++) {
        const struct kj_path *folder = series[i].with_device ? &chip->device : &chip->folder;
        struct kj_probe probe = probe_of(chip, folder, series[i].file, series[i].rates);
        probe.decode = series[i].decode;
        struct kj_sensor_info info =
            kj_series_of(&gpu, series[i].suffix, series[i].quantity, series[i].scale);
        if (!kj_sensor_named(sensors, info.name) &&
            (asleep || !probe.decode || can_decode(folder, series[i].file, probe.decode)))
            kj_probe_series(sensors, info, probe);
    }
    add_throttle(sensors, chip, &gpu, asleep);
    if (!asleep)
        kj_fact_from_file(sensors, gpu.name, "governor", &chip->device,
                          "power_dpm_force_performance_level");
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)error;
    size_t count;
    struct kj_chip *chips = kj_hwmon_chips(options->sysroot, "amdgpu", &count);
    for (size_t i = 0; i < count; i++)
        add_chip(sensors, &chips[i]);
    free(chips);
    struct kj_path module = kj_path("%s/sys/module/amdgpu", options->sysroot);
    kj_fact_from_file(sensors, "amdgpu", "driver", &module, "version");
    return true;
}

const struct kj_backend kj_amdgpu_backend = {discover};
