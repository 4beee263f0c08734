/* The node counters of Cray XC and EX systems. */
#include "sensors/linux/probe.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *pattern, *label;
    enum kj_scope scope;
} parts[] = {
    {"cpu_energy", "CPUs", KJ_SCOPE_PACKAGE},
    {"memory_energy", "memory", KJ_SCOPE_MEMORY},
    {"accel*([0-9])_energy", "accelerator", KJ_SCOPE_BOARD},
    {"energy", "node", KJ_SCOPE_SYSTEM},
};

/* The parts' own drivers are faster and say which device they measure. */
static const char *better_sensor(const struct kj_sensors *sensors, enum kj_scope scope)
{
    const struct kj_sensor_info *better = kj_readable_sensor(sensors, scope);
    if (!better && scope == KJ_SCOPE_BOARD)
        better = kj_readable_sensor(sensors, KJ_SCOPE_GPU);
    return better && scope != KJ_SCOPE_SYSTEM ? better->name : "";
}

static void add_part(struct kj_sensors *sensors, const struct kj_path *folder, size_t part)
{
    int64_t hertz = kj_sysfs_number(folder, "raw_scan_hz", 10);
    const char *better = better_sensor(sensors, parts[part].scope);
    size_t count;
    struct kj_path *files = kj_sysfs_list(*folder, parts[part].pattern, &count);
    for (size_t i = 0; i < count; i++) {
        const char *file = kj_path_name(&files[i]);
        struct kj_sensor_info info = {.quantity = KJ_ENERGY,
                                      .sampling = KJ_COUNTER,
                                      .scope = parts[part].scope,
                                      .scale = 1,
                                      .period_s = hertz > 0 ? 1 / (double)hertz : 0};
        int length = (int)strcspn(file, "_");
        snprintf(info.name, sizeof info.name, "cray-%.*s", length, file[length] ? file : "node");
        snprintf(info.label, sizeof info.label, "Cray %s", parts[part].label);
        if (count > 1)
            snprintf(info.label, sizeof info.label, "Cray %s %zu", parts[part].label, i);
        KJ_SET_TEXT(info.repeats, better);
        KJ_SET_TEXT(info.parent, file[length] ? "cray-node" : "");
        kj_probe_add(sensors, &info,
                     (struct kj_probe){folder, .files = {file},
                                       .rates = {.interval_ns = 2 * KJ_TICK,
                                                 .slowest_ns = 8 * KJ_TICK,
                                                 .settle_ns = 200 * KJ_MILLISECOND}});
    }
    free(files);
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    (void)error;
    struct kj_path folder = kj_path("%s/sys/cray/pm_counters", options->sysroot);
    for (size_t part = 0; part < KJ_COUNT(parts); part++)
        add_part(sensors, &folder, part);
    return true;
}

const struct kj_backend kj_cray_backend = {discover};
