#include "sensors/linux/device.h"

#include <stdlib.h>
#include <string.h>

struct kj_chip *kj_hwmon_chips(const char *sysroot, const char *pattern, size_t *count)
{
    size_t found;
    struct kj_path *folders = kj_sysfs_list(kj_path("%s/sys/class/hwmon", sysroot), "*", &found);
    struct kj_chip *chips = calloc(found + 1, sizeof *chips);
    *count = 0;
    for (size_t i = 0; chips && i < found; i++) {
        struct kj_chip *chip = &chips[*count];
        struct kj_path link = kj_join(&folders[i], "device");
        chip->device = kj_path_resolved(&link);
        /* Older drivers keep their files with the device. */
        bool with_device = kj_sysfs_has(&link, "power1_average") ||
                           (!kj_sysfs_has(&folders[i], "name") && kj_sysfs_has(&link, "name"));
        chip->folder = with_device ? link : folders[i];
        if (!KJ_SYSFS_TEXT(&folders[i], "name", chip->name) &&
            !KJ_SYSFS_TEXT(&link, "name", chip->name))
            KJ_SET_TEXT(chip->name, kj_path_name(&folders[i]));
        *count += kj_matches(pattern, chip->name);
    }
    free(folders);
    return chips;
}

struct kj_hardware_id kj_device_hardware(const struct kj_path *device)
{
    struct kj_hardware_id id = {0};
    char text[1024];
    KJ_SYSFS_TEXT(device, "uevent", text);
    const char *slot = strstr(text, "PCI_SLOT_NAME=");
    if (slot && sscanf(slot, "PCI_SLOT_NAME=%15s", id.pci) == 1)
        return id;
    /* A card's sensors may hang on a bus of its own, below its PCI function. */
    struct kj_path path = kj_path_resolved(device);
    for (char *slash; (slash = strrchr(path.text, '/')); *slash = '\0') {
        if (kj_matches("+([0-9a-f]):[0-9a-f][0-9a-f]:[0-9a-f][0-9a-f].[0-7]", slash + 1)) {
            KJ_SET_TEXT(id.pci, slash + 1);
            break;
        }
    }
    return id;
}

struct kj_sensor_info kj_gpu_describe(const char *driver, const char *maker,
                                      const struct kj_path *device)
{
    struct kj_hardware_id id = kj_device_hardware(device);
    struct kj_sensor_info info = {.scope = KJ_SCOPE_GPU, .hardware = id};
    const char *address = id.pci + (strncmp(id.pci, "0000:", 5) ? 0 : 5);
    snprintf(info.name, sizeof info.name, "%s%s%s", driver, *address ? "-" : "", address);
    snprintf(info.label, sizeof info.label, "%s GPU%s%s", maker, *address ? " " : "", address);
    return info;
}

void kj_each_card(struct kj_sensors *sensors, const char *sysroot, const char *file,
                  void (*add)(struct kj_sensors *, const struct kj_path *card,
                              const struct kj_path *device))
{
    size_t count;
    struct kj_path *cards =
        kj_sysfs_list(kj_path("%s/sys/class/drm", sysroot), "card+([0-9])", &count);
    for (size_t i = 0; i < count; i++) {
        struct kj_path device = kj_join(&cards[i], "device");
        if (kj_sysfs_has(&cards[i], file))
            add(sensors, &cards[i], &device);
    }
    free(cards);
}
