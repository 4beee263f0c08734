/* Monitor chips under the kernels that came with the Odroid XU3 and with older Jetsons. */
#include "sensors/linux/rails/rails.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Watts with six places. They are 0 until the first conversion has ended. */
static bool decode_watts(struct kj_attribute *files, size_t count, int64_t *raw)
{
    (void)count;
    char text[32];
    int64_t parts[2];
    kj_attribute_text(files, text, sizeof text);
    const char *point = strchr(text, '.');
    if (!point || point - text > 6 || strlen(point) != 7 || kj_parse_numbers(text, parts, 2) != 2)
        return false;
    *raw = parts[0] * 1000000 + parts[1];
    return *raw > 0;
}

static void switch_off(void *state)
{
    int handle = *(int *)state;
    (void)!pwrite(handle, "0\n", 2, 0);
    close(handle);
}

/* The chip is left as it was found. */
static bool switch_on(struct kj_sensors *sensors, const struct kj_path *folder)
{
    int *handle = kj_sensors_allocate(sensors, sizeof *handle);
    if (!handle || (*handle = open(kj_join(folder, "enable").text,
                                   O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)) < 0)
        return false;
    kj_source_add(sensors, &(struct kj_source){.close = switch_off, .state = handle});
    return pwrite(*handle, "1\n", 2, 0) == 2;
}

static void add_odroid_chip(struct kj_sensors *sensors, struct kj_rails *rails,
                            const struct kj_path *folder)
{
    struct kj_rail *rail =
        kj_rail_add(rails, &(struct kj_chip){*folder, *folder, "ina231"}, "power1", KJ_POWER, 1e-6);
    if (!rail)
        return;
    KJ_SET_TEXT(rail->files[0], "sensor_W");
    KJ_SYSFS_TEXT(folder, "sensor_name", rail->label);
    rail->decode = decode_watts;
    int64_t period_us = kj_sysfs_number(folder, "update_period", 0);
    rail->info.period_s = period_us > 0 ? (double)period_us / 1e6 : 0.263808;
    if (kj_sysfs_is(folder, "enable", "0") && !switch_on(sensors, folder))
        snprintf(rail->info.problem, sizeof rail->info.problem,
                 "the chip is off, and there is no permission to switch it on; run kerjoule with "
                 "sudo, or "
                 "`echo 1 | sudo tee %s/enable`",
                 folder->text);
}

/* The driver takes the chip's configuration from the device tree, as a big-endian cell. */
static struct kj_ina_timing jetson_timing(const struct kj_path *device)
{
    uint8_t cell[4];
    struct kj_attribute file;
    kj_attribute_open(&file, kj_join(device, "of_node/ti,continuous-config"), NULL);
    bool found = kj_attribute_bytes(&file, cell, sizeof cell) == sizeof cell;
    kj_attribute_close(&file);
    return found ? kj_ina3221_timing(cell[2] << 8 | cell[3]) : (struct kj_ina_timing){0};
}

static void add_jetson_chip(struct kj_rails *rails, const struct kj_path *device)
{
    size_t count;
    struct kj_path *folders = kj_sysfs_list(*device, "iio[:_]device*", &count);
    struct kj_ina_timing timing = jetson_timing(device);
    for (int channel = 0; count && channel < 3; channel++) {
        struct kj_path file = kj_path("in_power%d_input", channel);
        struct kj_rail *rail =
            !kj_sysfs_has(folders, file.text)
                ? NULL
                : kj_rail_add(rails, &(struct kj_chip){*folders, *device, "ina3221"},
                              kj_path("power%d", channel + 1).text, KJ_POWER, 1e-3);
        if (!rail)
            continue;
        KJ_SET_TEXT(rail->files[0], file.text);
        rail->info.period_s = timing.period_s;
        rail->info.lag_s = timing.lag_s;
        /* Without its name a rail could be counted beside the one that contains it. */
        struct kj_attribute name;
        kj_attribute_open(&name, kj_path("%s/rail_name_%d", folders->text, channel), &rail->info);
        kj_attribute_text(&name, rail->label, sizeof rail->label);
        kj_attribute_close(&name);
    }
    free(folders);
}

void kj_find_vendor_rails(struct kj_sensors *sensors, struct kj_rails *rails, const char *sysroot)
{
    size_t count;
    struct kj_path *devices =
        kj_sysfs_list(kj_path("%s/sys/bus/i2c/drivers/INA231", sysroot), "+([0-9])-*", &count);
    for (size_t i = 0; i < count; i++)
        add_odroid_chip(sensors, rails, &devices[i]);
    free(devices);
    devices =
        kj_sysfs_list(kj_path("%s/sys/bus/i2c/drivers/ina3221x", sysroot), "+([0-9])-*", &count);
    for (size_t i = 0; i < count; i++)
        add_jetson_chip(rails, &devices[i]);
    free(devices);
}
