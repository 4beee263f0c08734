#include "cli/bench/clocks_files.h"

#include "os/memory.h"
#include "sensors/linux/device.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INTEL_STEP_MHZ = 100 };

static const struct {
    const char *folder, *lowest, *highest;
    const char *names[KJ_CLOCK_FILES];
} intel_drivers[] = {
    {".",
     "gt_RPn_freq_mhz",
     "gt_RP0_freq_mhz",
     {"gt_min_freq_mhz", "gt_max_freq_mhz", "gt_boost_freq_mhz"}},
    {"device/tile0/gt0/freq0", "rpn_freq", "rp0_freq", {"min_freq", "max_freq"}},
};
static const char *const devfreq_names[KJ_CLOCK_FILES] = {"min_freq", "max_freq"};

static struct kj_clock_knob knob_at(const struct kj_path *owner, struct kj_path folder,
                                    const char *const *names, double unit_hz)
{
    struct kj_path link = kj_join(owner, "device"), device = kj_path_resolved(&link);
    return (struct kj_clock_knob){
        folder, kj_device_hardware(&device), names, {-1, -1, -1}, .unit_hz = unit_hz};
}

static struct kj_clock_knob intel_knob(const struct kj_path *card, size_t driver)
{
    struct kj_clock_knob knob = knob_at(card, kj_join(card, intel_drivers[driver].folder),
                                        intel_drivers[driver].names, 1e6);
    int64_t highest = kj_sysfs_number(&knob.folder, intel_drivers[driver].highest, 0);
    int64_t level = kj_sysfs_number(&knob.folder, intel_drivers[driver].lowest, highest);
    for (; level < highest && knob.level_count + 1 < KJ_MOST_CLOCKS; level += INTEL_STEP_MHZ)
        knob.levels[knob.level_count++] = level;
    if (highest > 0)
        knob.levels[knob.level_count++] = highest;
    knob.stepless = true;
    return knob;
}

static int rising(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static struct kj_clock_knob devfreq_knob(const struct kj_path *folder)
{
    struct kj_clock_knob knob = knob_at(folder, *folder, devfreq_names, 1);
    char text[1024];
    if (kj_is_gpu_devfreq(folder) && KJ_SYSFS_TEXT(folder, "available_frequencies", text))
        knob.level_count = kj_parse_numbers(text, knob.levels, KJ_MOST_CLOCKS);
    qsort(knob.levels, knob.level_count, sizeof *knob.levels, rising);
    return knob;
}

static void keep(struct kj_clock_knob **knobs, size_t *count, struct kj_clock_knob knob)
{
    if (knob.level_count && kj_sysfs_has(&knob.folder, knob.names[KJ_CEILING]))
        *KJ_APPEND(*knobs, *count) = knob;
}

struct kj_clock_knob *kj_find_knobs(const char *sysroot, size_t *count)
{
    struct kj_clock_knob *knobs = NULL;
    size_t found;
    *count = 0;
    struct kj_path *cards =
        kj_sysfs_list(kj_path("%s/sys/class/drm", sysroot), "card+([0-9])", &found);
    for (size_t i = 0; i < found; i++)
        for (size_t driver = 0; driver < KJ_COUNT(intel_drivers); driver++)
            keep(&knobs, count, intel_knob(&cards[i], driver));
    free(cards);
    struct kj_path *folders = kj_sysfs_list(kj_path("%s/sys/class/devfreq", sysroot), "*", &found);
    for (size_t i = 0; i < found; i++)
        keep(&knobs, count, devfreq_knob(&folders[i]));
    free(folders);
    return knobs;
}

bool kj_knob_open(struct kj_clock_knob *knob, struct kj_error *error)
{
    for (int i = 0; i < KJ_CLOCK_FILES; i++) {
        if (!knob->names[i] || (i == KJ_BOOST && !kj_sysfs_has(&knob->folder, knob->names[i])))
            continue;
        struct kj_path path = kj_join(&knob->folder, knob->names[i]);
        knob->handles[i] = open(path.text, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
        if (knob->handles[i] < 0)
            return KJ_FAIL(error, "cannot write %s: %s; run kerjoule with sudo", path.text,
                           strerror(errno));
    }
    return true;
}

void kj_knob_close(struct kj_clock_knob *knob)
{
    for (int i = 0; i < KJ_CLOCK_FILES; i++)
        if (knob->handles[i] >= 0)
            close(knob->handles[i]);
}

void kj_knob_read(const struct kj_clock_knob *knob, int64_t values[KJ_CLOCK_FILES])
{
    for (int i = 0; i < KJ_CLOCK_FILES; i++)
        values[i] = knob->handles[i] < 0 ? -1 : kj_sysfs_number(&knob->folder, knob->names[i], -1);
}

/* Sysfs ignores the cut, which a captured copy of it needs. */
static bool write_number(int handle, int64_t value)
{
    char text[32];
    int length = snprintf(text, sizeof text, "%" PRId64 "\n", value);
    if (handle < 0 || value < 0)
        return true;
    bool written = pwrite(handle, text, (size_t)length, 0) == length;
    if (written && ftruncate(handle, length) != 0)
        errno = 0;
    return written;
}

/* Drivers refuse a floor above the ceiling, so the floor gets out of the way first. */
bool kj_knob_write(const struct kj_clock_knob *knob, const int64_t values[KJ_CLOCK_FILES])
{
    bool written = write_number(knob->handles[KJ_FLOOR], knob->levels[0]);
    written &= write_number(knob->handles[KJ_CEILING], values[KJ_CEILING]);
    written &= write_number(knob->handles[KJ_BOOST], values[KJ_BOOST]);
    return write_number(knob->handles[KJ_FLOOR], values[KJ_FLOOR]) && written;
}
