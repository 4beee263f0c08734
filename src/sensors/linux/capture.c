#include "sensors/capture.h"

#include "sensors/linux/sysfs.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define HWMON_FILES                                                                                \
    "@(name|update_interval|samples|shunt*resistor|@(energy|power|in|curr|temp|freq)+([0-9])_"     \
    "@(input|average|average_interval|label|enable|cap|cap_*|max|rated_max|crit|unitm))"

static const char *const wanted[] = {
    "sys/class/powercap/*/@(name|enabled|energy_uj|max_energy_range_uj|constraint_*)",
    ("sys/class/hwmon/*/" HWMON_FILES),
    ("sys/class/hwmon/*/device/" HWMON_FILES),
    "sys/class/hwmon/*/device/@(uevent|gpu_@(busy_percent|metrics)|pp_dpm_sclk|power_dpm_force_*)",
    "sys/class/hwmon/*/device/power/runtime_status",
    "sys/class/drm/card+([0-9])/gt_*_freq_mhz",
    "sys/class/drm/card+([0-9])/power/rc6_residency_ms",
    "sys/class/drm/card+([0-9])/gt/gt*/@(rps_*|rc6_*|throttle_reason_*)",
    "sys/class/drm/card+([0-9])/device/uevent",
    "sys/class/drm/card+([0-9])/device/power/runtime_status",
    "sys/class/drm/card+([0-9])/device/tile*/gt*/@(freq0|gtidle)/@(*_freq|idle_*|name)",
    "sys/class/drm/card+([0-9])/device/tile*/gt*/freq0/throttle/*",
    "sys/class/power_supply/*/@(type|scope|status|present|online|@(power|current|voltage)_now)",
    "sys/class/micras/@(power|prochot|pwralt)",
    "sys/class/devfreq/*/@(name|governor|*_freq|available_frequencies)",
    "sys/class/devfreq/*/device/load",
    "sys/class/regulator/*/@(name|microvolts)",
    "sys/class/thermal/*/@(type|temp|cur_state)",
    "sys/class/dmi/id/product_name",
    "sys/cray/pm_counters/@(*energy|*power|raw_scan_hz)",
    "sys/bus/i2c/drivers/INA231/+([0-9])-*/@(sensor_*|enable|update_period)",
    "sys/bus/i2c/drivers/ina3221x/+([0-9])-*/iio*/@(rail_name_*|in_*_input)",
    "sys/bus/i2c/drivers/ina3221x/+([0-9])-*/of_node/ti,continuous-config",
    "sys/devices/*.mali/@(clock|vol|utilization|dvfs_table)",
    "sys/devices/platform/*.mali/@(clock|vol|utilization|dvfs_table)",
    "sys/devices/system/cpu/cpufreq/policy*/@(@(scaling|cpuinfo)_*|energy_performance_preference)",
    "sys/firmware/acpi/platform_profile",
    "sys/firmware/devicetree/base/model",
    "sys/module/amdgpu/version",
    "proc/sys/kernel/osrelease",
};

enum { BLOCK = 512, NAME_FIELD = 100, MOST_BYTES = 4096 };

struct capture {
    struct kj_path root; /* resolved, and "" for / */
    FILE *archive;
    void *saved; /* a search tree of names */
};

static void put_blocks(FILE *archive, const void *bytes, size_t size)
{
    static const char zeros[BLOCK];
    fwrite(bytes, 1, size, archive);
    fwrite(zeros, 1, -size % BLOCK, archive);
}

static void put_header(FILE *archive, char type, const char *name, const char *target,
                       unsigned mode, size_t size)
{
    enum { MODE = 100, SIZE = 124, SUM = 148, TYPE = 156, TARGET = 157, MAGIC = 257 };
    char header[BLOCK] = {0};
    snprintf(header, NAME_FIELD, "%s", name);
    snprintf(header + MODE, SIZE - MODE, "%07o%c%07o%c%07o", mode, 0, 0, 0, 0);
    snprintf(header + SIZE, TYPE - SIZE + 1, "%011o%c%011o%c%8s", (unsigned)size, 0, 0, 0, "");
    header[TYPE] = type;
    snprintf(header + TARGET, NAME_FIELD, "%s", target);
    snprintf(header + MAGIC, 8, "ustar  ");
    unsigned sum = 0;
    for (size_t i = 0; i < BLOCK; i++)
        sum += (unsigned char)header[i];
    snprintf(header + SUM, 7, "%06o", sum);
    put_blocks(archive, header, BLOCK);
}

static void put_if_long(FILE *archive, char type, const char *text)
{
    size_t size = strlen(text) + 1;
    if (size > NAME_FIELD) {
        put_header(archive, type, "././@LongLink", "", 0, size);
        put_blocks(archive, text, size);
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* False for an entry that is there already. */
static bool put_entry(struct capture *capture, char type, const char *name, const char *target,
                      unsigned mode, size_t size)
{
    char *copy = strdup(name);
    char **kept = copy ? tsearch(copy, &capture->saved, compare_names) : NULL;
    if (!kept || *kept != copy) {
        free(copy);
        return false;
    }
    put_if_long(capture->archive, 'K', target);
    put_if_long(capture->archive, 'L', name);
    put_header(capture->archive, type, name, target, mode, size);
    return true;
}

/* NULL for a path outside the root. */
static const char *name_in_archive(const struct capture *capture, const struct kj_path *path)
{
    size_t length = strlen(capture->root.text);
    return !strncmp(path->text, capture->root.text, length) && path->text[length] == '/'
               ? path->text + length + 1
               : NULL;
}

/* Other lines of a uevent file can hold serial numbers and addresses. */
static size_t keep_plain_lines(char *text, size_t size)
{
    char copy[MOST_BYTES + 1], *rest = copy;
    size_t length = 0;
    snprintf(copy, sizeof copy, "%.*s", (int)size, text);
    for (char *line; (line = strsep(&rest, "\n"));)
        if (kj_matches("DRIVER=*|PCI_ID=*|PCI_SLOT_NAME=*", line))
            length += (size_t)snprintf(text + length, MOST_BYTES + 2 - length, "%s\n", line);
    return length;
}

static void put_file(struct capture *capture, const struct kj_path *path)
{
    char bytes[MOST_BYTES + 2];
    struct kj_attribute file;
    bool readable = kj_attribute_open(&file, *path, NULL);
    size_t size = kj_attribute_bytes(&file, bytes, MOST_BYTES);
    kj_attribute_close(&file);
    if (!strcmp(kj_path_name(path), "uevent"))
        size = keep_plain_lines(bytes, size);
    if (put_entry(capture, '0', name_in_archive(capture, path), "", readable ? 0644 : 0, size)) {
        put_blocks(capture->archive, bytes, size);
    }
}

static void put_link(struct capture *capture, const char *name, const char *target)
{
    struct kj_path relative = kj_path("%s", target);
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        relative = kj_path("../%s", relative.text);
    put_entry(capture, '2', name, relative.text, 0777, 0);
}

/* The batteries of mice and headsets are named after their radio addresses. */
static bool is_peripheral(const struct kj_path *folder)
{
    return kj_sysfs_is(folder, "scope", "Device") || kj_sysfs_is(folder, "device/scope", "Device");
}

/* Links stay links, since their targets tell which device a sensor belongs to. */
static void walk(struct capture *capture, const struct kj_path *folder, const char *pattern)
{
    size_t length = strcspn(pattern, "/"), count;
    struct kj_path *entries = kj_sysfs_list(*folder->text ? *folder : kj_path("/."),
                                            kj_path("%.*s", (int)length, pattern).text, &count);
    for (size_t i = 0; i < count; i++) {
        struct kj_path entry = kj_path("%s/%s", folder->text, kj_path_name(&entries[i])),
                       real = kj_path_resolved(&entry);
        const char *name = name_in_archive(capture, &real);
        struct stat status;
        if (!name || stat(real.text, &status) || is_peripheral(&real) ||
            !(pattern[length] ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode)))
            continue;
        bool linked = strcmp(entry.text, real.text) != 0;
        if (linked && !pattern[length])
            continue;
        if (linked)
            put_link(capture, name_in_archive(capture, &entry), name);
        if (pattern[length]) {
            put_entry(capture, '5', name, "", 0755, 0);
            walk(capture, &real, pattern + length + 1);
        } else {
            put_file(capture, &real);
        }
    }
    free(entries);
}

bool kj_can_capture(const char *sysroot, struct kj_error *error)
{
    return !sysroot || kj_check_sysroot(sysroot, error);
}

void kj_capture_sensors(const char *sysroot, FILE *archive)
{
    struct kj_path given = kj_path("%s", sysroot ? sysroot : "/");
    struct capture capture = {.root = kj_path_resolved(&given), .archive = archive};
    if (!strcmp(capture.root.text, "/"))
        capture.root.text[0] = '\0';
    for (size_t i = 0; i < KJ_COUNT(wanted); i++)
        walk(&capture, &capture.root, wanted[i]);
    static const char end[2 * BLOCK];
    put_blocks(archive, end, sizeof end);
    tdestroy(capture.saved, free);
}
