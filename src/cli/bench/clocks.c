#include "cli/bench/clocks.h"

#include "cli/bench/clocks_journal.h"
#include "cli/command.h"
#include "os/memory.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NVIDIA_WAY                                                                                 \
    "kerjoule does not change an NVIDIA GPU's clock. Hold it yourself with `sudo nvidia-smi "      \
    "--lock-gpu-clocks=%s,%s`, run bench without --clock, and release it with `sudo nvidia-smi "   \
    "--reset-gpu-clocks`"

struct kj_clocks {
    struct kj_clock_knob *knobs;
    size_t knob_count;
    int journal;
    double wanted_hz[KJ_MOST_CLOCKS];
    size_t wanted_count; /* 0 for all */
    char example[32];    /* one of them, in MHz */
    bool holding;
};

static bool parse_wanted(struct kj_clocks *clocks, const char *text, struct kj_error *error)
{
    KJ_SET_TEXT(clocks->example, "MHZ");
    if (strcmp(text, "all") == 0)
        return true;
    for (char *end; clocks->wanted_count < KJ_MOST_CLOCKS; text = end + 1) {
        double megahertz = strtod(text, &end);
        if (!(megahertz >= 1 && megahertz < 1e5) || (*end && *end != ','))
            break;
        if (!clocks->wanted_count)
            snprintf(clocks->example, sizeof clocks->example, "%.0f", megahertz);
        clocks->wanted_hz[clocks->wanted_count++] = megahertz * 1e6;
        if (!*end)
            return true;
    }
    return KJ_FAIL(error, "--clock takes all, or up to %d clocks in MHz such as 400,800,1200",
                   KJ_MOST_CLOCKS);
}

/* The value to write for a clock, or -1 if the GPU does not have it. */
static int64_t level_for(const struct kj_clock_knob *knob, double hertz)
{
    int64_t value = llround(hertz / knob->unit_hz);
    for (size_t i = 0; i < knob->level_count; i++)
        if (fabs((double)knob->levels[i] * knob->unit_hz - hertz) < 1e6)
            return knob->levels[i];
    return knob->stepless && value > knob->levels[0] && value < knob->levels[knob->level_count - 1]
               ? value
               : -1;
}

static bool has_wanted(const struct kj_clocks *clocks, const struct kj_clock_knob *knob,
                       struct kj_error *error)
{
    for (size_t i = 0; i < clocks->wanted_count; i++) {
        if (level_for(knob, clocks->wanted_hz[i]) >= 0)
            continue;
        char list[KJ_MOST_CLOCKS * 8] = "";
        for (size_t j = 0; j < knob->level_count; j++)
            snprintf(list + strlen(list), sizeof list - strlen(list), " %.0f",
                     (double)knob->levels[j] * knob->unit_hz / 1e6);
        return KJ_FAIL(error, "the GPU has no clock of %.0f MHz; it has%s",
                       clocks->wanted_hz[i] / 1e6, list);
    }
    return true;
}

static bool open_files(struct kj_clocks *clocks, const char *sysroot, struct kj_error *error)
{
    if ((clocks->journal = kj_journal_open(sysroot, error)) < 0)
        return false;
    for (size_t i = 0; i < clocks->knob_count; i++)
        if (!kj_knob_open(&clocks->knobs[i], error))
            return false;
    return true;
}

static struct kj_clocks *find_clocks(const char *sysroot)
{
    struct kj_clocks *clocks = KJ_NEW(struct kj_clocks, 1);
    clocks->knobs = kj_find_knobs(sysroot, &clocks->knob_count);
    clocks->journal = -1;
    return clocks;
}

static bool any_suits(const struct kj_clocks *clocks, const char *sysroot, struct kj_error *error)
{
    struct kj_path drivers = kj_path("%s/sys/module", sysroot);
    if (kj_sysfs_has(&drivers, "nvidia"))
        kj_set_error(error, NVIDIA_WAY, clocks->example, clocks->example);
    else
        kj_set_error(error, "--clock found no GPU under i915, xe or devfreq; run bench without it");
    for (size_t i = 0; i < clocks->knob_count; i++)
        if (has_wanted(clocks, &clocks->knobs[i], error))
            return true;
    return false;
}

struct kj_clocks *kj_clocks_open(const char *sysroot, const char *wanted, struct kj_error *error)
{
    struct kj_clocks *clocks = find_clocks(sysroot);
    if (parse_wanted(clocks, wanted, error) && any_suits(clocks, sysroot, error) &&
        open_files(clocks, sysroot, error))
        return clocks;
    kj_clocks_close(clocks);
    return NULL;
}

void kj_clocks_close(struct kj_clocks *clocks)
{
    kj_clocks_restore(clocks);
    for (size_t i = 0; i < clocks->knob_count; i++)
        kj_knob_close(&clocks->knobs[i]);
    kj_journal_close(clocks->journal);
    free(clocks->knobs);
    free(clocks);
}

/* A GPU without an address is the built-in one. */
static const struct kj_clock_knob *knob_of(const struct kj_clocks *clocks,
                                           const struct kj_device_info *device)
{
    for (size_t i = 0; i < clocks->knob_count; i++) {
        const char *address = clocks->knobs[i].hardware.pci;
        bool built_in = !*address || strcmp(address, "0000:00:02.0") == 0;
        if (*device->hardware.pci && *address
                ? strcmp(address, device->hardware.pci) == 0
                : built_in && device->integrated && device->type == KJ_DEVICE_GPU)
            return &clocks->knobs[i];
    }
    return NULL;
}

size_t kj_clocks_of(const struct kj_clocks *clocks, const struct kj_device_info *device,
                    double hertz[KJ_MOST_CLOCKS], struct kj_error *error)
{
    const struct kj_clock_knob *knob = knob_of(clocks, device);
    if (!knob && strstr(device->name, "NVIDIA"))
        kj_set_error(error, NVIDIA_WAY, clocks->example, clocks->example);
    else if (!knob)
        kj_set_error(error, "the clock of %s cannot be held; run bench without --clock",
                     device->name);
    if (!knob || !has_wanted(clocks, knob, error))
        return 0;
    size_t count = clocks->wanted_count ? clocks->wanted_count : knob->level_count;
    for (size_t i = 0; i < count; i++)
        hertz[i] =
            knob->unit_hz * (double)(clocks->wanted_count ? level_for(knob, clocks->wanted_hz[i])
                                                          : knob->levels[i]);
    return count;
}

bool kj_clocks_hold(struct kj_clocks *clocks, const struct kj_device_info *device, double hertz,
                    struct kj_error *error)
{
    const struct kj_clock_knob *knob = knob_of(clocks, device);
    int64_t before[KJ_CLOCK_FILES], level = level_for(knob, hertz);
    if (!clocks->holding) {
        kj_knob_read(knob, before);
        if (before[KJ_FLOOR] < 0 || before[KJ_CEILING] < 0 ||
            !kj_journal_write(clocks->journal, knob, before))
            return KJ_FAIL(error, "the clock's present settings could not be saved");
        clocks->holding = true;
    }
    return kj_knob_write(knob, (int64_t[]){level, level, level}) ||
           KJ_FAIL(error, "the driver refused a clock of %.0f MHz (%s)", hertz / 1e6,
                   strerror(errno));
}

/* Returns the knob that it put back, if any. */
static const struct kj_clock_knob *follow_journal(const struct kj_clocks *clocks)
{
    for (const struct kj_clock_knob *knob = clocks->knobs;
         knob < clocks->knobs + clocks->knob_count; knob++) {
        int64_t before[KJ_CLOCK_FILES];
        if (!kj_journal_read(clocks->journal, knob, before))
            continue;
        if (kj_knob_write(knob, before) && kj_journal_clear(clocks->journal))
            return knob;
        kj_complain("cannot restore the clock settings in %s: %s; the next run tries again",
                    knob->folder.text, strerror(errno));
    }
    return NULL;
}

void kj_clocks_restore(struct kj_clocks *clocks)
{
    if (clocks->holding && follow_journal(clocks))
        clocks->holding = false;
}

void kj_clocks_recover(const char *sysroot)
{
    if (!kj_journal_exists(sysroot))
        return;
    struct kj_clocks *clocks = find_clocks(sysroot);
    struct kj_error error;
    if (!open_files(clocks, sysroot, &error))
        kj_complain("a GPU's clock is still held by bench --clock: %s", error.text);
    else if (follow_journal(clocks))
        kj_complain("restored the clock settings that a killed bench --clock had left");
    kj_clocks_close(clocks);
}
