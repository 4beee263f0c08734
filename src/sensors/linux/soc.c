/* What the kernel's general frameworks know of built-in GPUs and CPUs: devfreq, regulators and
 * thermal zones. Also the files of Samsung's Mali driver, which predates them. */
#include "sensors/linux/device.h"

#include <stdlib.h>

#define GPU_NAMES "*gpu*|*mali*|*g3d*|*kgsl*|*.g[apv]1[01]b"

static const struct kj_sensor_info gpu = {
    .name = "gpu", .label = "integrated GPU", .scope = KJ_SCOPE_GPU};
static const struct kj_sensor_info cpu = {.name = "cpu", .label = "CPU", .scope = KJ_SCOPE_CPU};

struct series {
    const char *suffix, *file;
    enum kj_quantity quantity;
    double scale;
    kj_decoder *decode;
    struct kj_source rates;
};

/* The first source of a series keeps it. */
static void add_series(struct kj_sensors *sensors, const struct kj_sensor_info *subject,
                       const struct kj_path *folder, const struct series *series, size_t count)
{
    for (; count--; series++) {
        struct kj_sensor_info info =
            kj_series_of(subject, series->suffix, series->quantity, series->scale);
        if (!kj_sensor_named(sensors, info.name))
            kj_probe_series(sensors, info,
                            (struct kj_probe){folder, .files = {series->file},
                                              .decode = series->decode, .rates = series->rates});
    }
}

static bool file_matches(const struct kj_path *folder, const char *name, const char *pattern)
{
    char text[KJ_NAME_SIZE];
    return KJ_SYSFS_TEXT(folder, name, text) && kj_matches(pattern, text);
}

/* Buses and memory controllers are here too. Older kernels call every one devfreqN. */
bool kj_is_gpu_devfreq(const struct kj_path *folder)
{
    struct kj_path link = kj_join(folder, "device"), device = kj_path_resolved(&link);
    return kj_matches(GPU_NAMES, kj_path_name(folder)) ||
           kj_matches(GPU_NAMES, kj_path_name(&device)) || file_matches(folder, "name", GPU_NAMES);
}

static void add_devfreq(struct kj_sensors *sensors, const struct kj_path *folder)
{
    static const struct series series[] = {
        {"clock", "cur_freq", KJ_CLOCK, 1, NULL, {KJ_CLOCK_RATE}},
        {"clock-requested", "target_freq", KJ_CLOCK_REQUESTED, 1, NULL, {KJ_CLOCK_RATE}},
        {"clock-limit", "max_freq", KJ_CLOCK_LIMIT, 1, NULL, {KJ_STATE_RATE}},
        {"clock-maximum",
         "available_frequencies",
         KJ_CLOCK_MAXIMUM,
         1,
         kj_decode_highest,
         {KJ_SETTING_RATE}},
        {"load", "device/load", KJ_LOAD, 1e-3, NULL, {KJ_STATE_RATE}}, /* on a Jetson */
    };
    if (!kj_is_gpu_devfreq(folder))
        return;
    add_series(sensors, &gpu, folder, series, KJ_COUNT(series));
    kj_fact_from_file(sensors, gpu.name, "governor", folder, "governor");
}

static void add_mali(struct kj_sensors *sensors, const struct kj_path *folder)
{
    static const struct series series[] = {
        {"clock", "clock", KJ_CLOCK, 1e6, NULL, {KJ_CLOCK_RATE}},
        {"clock-maximum",
         "dvfs_table",
         KJ_CLOCK_MAXIMUM,
         1e6,
         kj_decode_highest,
         {KJ_SETTING_RATE}},
        {"voltage", "vol", KJ_VOLTAGE, 1e-6, NULL, {KJ_CLOCK_RATE}},
        {"load", "utilization", KJ_LOAD, 0.01, NULL, {KJ_CLOCK_RATE}},
    };
    add_series(sensors, &gpu, folder, series, KJ_COUNT(series));
}

/* The voltage is a set point, which may have to be fetched over I2C. */
static void add_regulator(struct kj_sensors *sensors, const struct kj_path *folder)
{
    static const struct series voltage = {
        "voltage",
        "microvolts",
        KJ_VOLTAGE,
        1e-6,
        NULL,
        {.interval_ns = 8 * KJ_TICK, .slowest_ns = 64 * KJ_TICK, .thread = "regulators"}};
    if (file_matches(folder, "name", "?(vdd[_-])@(g3d|gpu|mali)?(_s0)"))
        add_series(sensors, &gpu, folder, &voltage, 1);
    else if (file_matches(folder, "name", "vdd[_-]@(arm|cpu)"))
        add_series(sensors, &cpu, folder, &voltage, 1);
}

/* A Jetson gives -256 degrees for a unit that is switched off. */
static bool decode_zone(struct kj_attribute *files, size_t count, int64_t *raw)
{
    return kj_decode_number(files, count, raw) && *raw > -256000;
}

static void add_zone(struct kj_sensors *sensors, const struct kj_path *folder)
{
    static const struct series temperature = {"temperature", "temp",      KJ_TEMPERATURE,
                                              1e-3,          decode_zone, {KJ_STATE_RATE}};
    if (file_matches(folder, "type", GPU_NAMES))
        add_series(sensors, &gpu, folder, &temperature, 1);
    else if (file_matches(folder, "type", "*cpu*|x86_pkg_temp|soc?therm*"))
        add_series(sensors, &cpu, folder, &temperature, 1);
}

/* AMD's processors have no thermal zone. */
static void add_chip(struct kj_sensors *sensors, const struct kj_path *folder)
{
    static const struct series temperature = {"temperature", "temp1_input", KJ_TEMPERATURE,
                                              1e-3,          NULL,          {KJ_STATE_RATE}};
    if (file_matches(folder, "name", "k10temp|zenpower|coretemp"))
        add_series(sensors, &cpu, folder, &temperature, 1);
}

static bool decode_cooling(struct kj_attribute *files, size_t count, int64_t *raw)
{
    bool sound = kj_decode_number(files, count, raw);
    *raw = *raw > 0 ? KJ_THROTTLE_HEAT : 0;
    return sound;
}

/* Above state 0, these hold the clock down. Others, such as a Jetson's gpu_scaling, only track
 * the temperature to choose a voltage. */
static void add_cooling(struct kj_sensors *sensors, const struct kj_path *folder)
{
    static const struct series throttle = {"throttle", "cur_state",    KJ_THROTTLE,
                                           1,          decode_cooling, {KJ_STATE_RATE}};
    if (file_matches(folder, "type",
                     "devfreq-@(" GPU_NAMES ")|thermal-@(dev|gpu)freq-0|gpu-balanced"))
        add_series(sensors, &gpu, folder, &throttle, 1);
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    static const struct {
        const char *folder, *pattern;
        void (*add)(struct kj_sensors *, const struct kj_path *);
    } places[] = {
        {"class/devfreq", "*", add_devfreq},
        {"devices", "*.mali", add_mali},
        {"devices/platform", "*.mali", add_mali},
        {"class/regulator", "*", add_regulator},
        {"class/thermal", "thermal_zone*", add_zone},
        {"class/hwmon", "*", add_chip},
        {"class/thermal", "cooling_device*", add_cooling},
    };
    (void)error;
    for (size_t i = 0; i < KJ_COUNT(places); i++) {
        size_t count;
        struct kj_path *folders = kj_sysfs_list(
            kj_path("%s/sys/%s", options->sysroot, places[i].folder), places[i].pattern, &count);
        for (size_t j = 0; j < count; j++)
            places[i].add(sensors, &folders[j]);
        free(folders);
    }
    return true;
}

const struct kj_backend kj_soc_backend = {discover};
