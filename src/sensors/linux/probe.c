#include "sensors/linux/probe.h"

#include <string.h>

#define SLEEP_FILE "power/runtime_status"

struct open_probe {
    uint32_t id;
    enum kj_quantity quantity;
    kj_decoder *decode;
    struct kj_attribute files[KJ_PROBE_FILES], sleep_state;
    size_t count;
    struct kj_outage outage;
};

bool kj_device_sleeps(const struct kj_path *device)
{
    return kj_sysfs_is(device, SLEEP_FILE, "suspended");
}

static void read_probe(struct kj_sensors *sensors, void *state, bool fresh)
{
    struct open_probe *probe = state;
    char text[16];
    bool asleep =
        kj_attribute_text(&probe->sleep_state, text, sizeof text) && !strcmp(text, "suspended");
    if (probe->quantity == KJ_ENERGY || probe->quantity == KJ_POWER)
        kj_outage_track(sensors, probe->id, &probe->outage,
                        asleep ? "the card was asleep, and a reading would have woken it" : NULL,
                        fresh);
    if (!asleep) {
        struct kj_reading_record reading =
            kj_read_files(probe->id, probe->decode, probe->files, probe->count);
        kj_emit(sensors, KJ_RECORD_READING, &reading);
    } else if (probe->quantity == KJ_CLOCK || probe->quantity == KJ_LOAD ||
               probe->quantity == KJ_THROTTLE) {
        kj_emit_reading(sensors, probe->id, kj_now_ns(), 0);
    }
}

static void close_probe(void *state)
{
    struct open_probe *probe = state;
    while (probe->count)
        kj_attribute_close(&probe->files[--probe->count]);
    kj_attribute_close(&probe->sleep_state);
}

static bool add(struct kj_sensors *sensors, struct kj_sensor_info *info,
                const struct kj_probe *probe)
{
    struct open_probe *opened = kj_sensors_allocate(sensors, sizeof *opened);
    if (!opened)
        return false;
    *opened = (struct open_probe){.quantity = info->quantity,
                                  .decode = probe->decode ? probe->decode : kj_decode_number,
                                  .sleep_state = {.handle = -1}};
    for (size_t i = 0; i < KJ_PROBE_FILES && probe->files[i] && !*info->problem; i++) {
        opened->files[opened->count++].handle = -1;
        if (*probe->files[i])
            kj_attribute_open(&opened->files[i], kj_join(probe->folder, probe->files[i]), info);
    }
    if (probe->sleeper)
        kj_attribute_open(&opened->sleep_state, kj_join(probe->sleeper, SLEEP_FILE), NULL);
    if (!*info->problem || kj_measures_energy(info))
        opened->id = kj_sensor_add(sensors, info);
    if (!opened->id || *info->problem) {
        close_probe(opened);
        return false;
    }
    struct kj_source source = probe->rates;
    source.read = read_probe;
    source.close = close_probe;
    source.state = opened;
    kj_source_add(sensors, &source);
    return true;
}

void kj_probe_add(struct kj_sensors *sensors, struct kj_sensor_info *info, struct kj_probe probe)
{
    add(sensors, info, &probe);
}

bool kj_probe_series(struct kj_sensors *sensors, struct kj_sensor_info info, struct kj_probe probe)
{
    return add(sensors, &info, &probe);
}

bool kj_decode_highest(struct kj_attribute *files, size_t count, int64_t *raw)
{
    *raw = -1;
    for (size_t i = 0; i < count; i++) {
        char text[2048];
        int64_t numbers[256];
        kj_attribute_text(&files[i], text, sizeof text);
        for (size_t found = kj_parse_numbers(text, numbers, KJ_COUNT(numbers)); found--;)
            *raw = numbers[found] > *raw ? numbers[found] : *raw;
    }
    return *raw >= 0;
}

void kj_fact_from_file(struct kj_sensors *sensors, const char *subject, const char *key,
                       const struct kj_path *folder, const char *name)
{
    char value[KJ_NAME_SIZE];
    if (KJ_SYSFS_TEXT(folder, name, value))
        kj_fact_add(sensors, kj_path("%s %s", subject, key).text, value);
}
