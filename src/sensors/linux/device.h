/* Finds out what the chips of hwmon and the cards of DRM belong to. */
#pragma once

#include "sensors/linux/probe.h"

struct kj_chip {
    struct kj_path folder; /* of its readings */
    struct kj_path device;
    char name[KJ_NAME_SIZE];
};

/* The chips whose name matches. Release with free. */
struct kj_chip *kj_hwmon_chips(const char *sysroot, const char *pattern, size_t *count);

/* The PCI address of a device, if it has one. */
struct kj_hardware_id kj_device_hardware(const struct kj_path *device);

/* Describes a GPU by its driver and address, as in "amdgpu-03:00.0". */
struct kj_sensor_info kj_gpu_describe(const char *driver, const char *maker,
                                      const struct kj_path *device);

/* Calls `add` with the folder of every card that has this file, which tells its driver. */
void kj_each_card(struct kj_sensors *sensors, const char *sysroot, const char *file,
                  void (*add)(struct kj_sensors *, const struct kj_path *card,
                              const struct kj_path *device));

/* Whether a folder of class/devfreq is a GPU's. */
bool kj_is_gpu_devfreq(const struct kj_path *folder);
