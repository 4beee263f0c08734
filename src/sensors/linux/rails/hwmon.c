/* The channels of every hwmon chip that has no back end of its own. */
#include "sensors/linux/rails/rails.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct kind {
    const char *pattern;
    enum kj_quantity quantity;
    double scale;
} energy = {"energy+([0-9])_input", KJ_ENERGY, 1e-6},
  power = {"power+([0-9])_@(input|average)", KJ_POWER, 1e-6},
  current = {"curr+([0-9])_input", KJ_POWER, 1e-6};

static void cut_word(char *label, const char *word)
{
    char *space = strrchr(label, ' ');
    if (space && kj_matches(word, space + 1))
        *space = '\0';
}

static void describe_timing(struct kj_rail *rail)
{
    const struct kj_path *folder = &rail->chip.folder;
    int64_t period_ms = kj_sysfs_number(folder, "update_interval", 0);
    int64_t window_ms =
        strstr(rail->files[0], "_average")
            ? kj_sysfs_number(folder, kj_path("%s_interval", rail->files[0]).text, 0)
            : 0;
    rail->info.period_s = period_ms > 0 ? (double)period_ms / 1e3 : 0;
    /* This driver's interval counts every sample, though the chip has a new value after each. */
    int64_t samples =
        strcmp(rail->chip.name, "ina3221") ? 1 : kj_sysfs_number(folder, "samples", 1);
    if (samples > 1) {
        rail->info.lag_s = rail->info.period_s;
        rail->info.period_s /= (double)samples;
    }
    if (window_ms > 0) {
        rail->info.sampling = KJ_AVERAGE;
        rail->info.window_s = (double)window_ms / 1e3;
    }
}

static void add_channel(struct kj_rails *rails, const struct kj_chip *chip, const struct kind *kind,
                        const char *file)
{
    const struct kj_path *folder = &chip->folder;
    char channel[KJ_CHANNEL_SIZE];
    snprintf(channel, sizeof channel, "%.*s", (int)strcspn(file, "_"), file);
    if (kj_sysfs_is(folder, kj_path("%s_enable", channel).text, "0") ||
        (strstr(file, "_average") && kj_sysfs_has(folder, kj_path("%s_input", channel).text)))
        return;
    struct kj_rail *rail = kj_rail_add(rails, chip, channel, kind->quantity, kind->scale);
    if (!rail)
        return;
    KJ_SET_TEXT(rail->files[0], file);
    /* On Versal cards XRT departs from hwmon's microwatts, and gives the unit's power of ten. */
    if (kind == &power)
        rail->info.scale =
            pow(10, (double)kj_sysfs_number(folder, kj_path("%s_unitm", channel).text, -6));
    KJ_SYSFS_TEXT(folder, kj_path("%s_label", channel).text, rail->label);
    if (kind == &current) {
        /* The INA3221 labels only its voltages. */
        if (!*rail->label && !strcmp(chip->name, "ina3221"))
            KJ_SYSFS_TEXT(folder, kj_path("in%s_label", channel + strlen("curr")).text,
                          rail->label);
        cut_word(rail->label, "Current");
    }
    describe_timing(rail);
}

static void add_channels(struct kj_rails *rails, const struct kj_chip *chip,
                         const struct kind *kind)
{
    size_t count;
    struct kj_path *files = kj_sysfs_list(chip->folder, kind->pattern, &count);
    for (size_t i = 0; i < count; i++)
        add_channel(rails, chip, kind, kj_path_name(&files[i]));
    free(files);
}

/* A counter is better than the power of the same channel. */
static void mark_repeats(struct kj_rail *rails, size_t energy_count, size_t count)
{
    for (struct kj_rail *rail = rails + energy_count; rail < rails + count; rail++)
        for (const struct kj_rail *counter = rails; counter < rails + energy_count; counter++)
            if (*rail->label && *counter->label
                    ? !strcmp(rail->label, counter->label)
                    : !strcmp(rail->channel + strlen("power"), counter->channel + strlen("energy")))
                KJ_SET_TEXT(rail->repeats, kj_path("%s", counter->channel).text);
}

static void add_chip(struct kj_rails *rails, const struct kj_chip *chip)
{
    size_t first = rails->count;
    add_channels(rails, chip, &energy);
    size_t energy_count = rails->count - first;
    add_channels(rails, chip, &power);
    size_t direct_end = rails->count;
    if (energy_count)
        mark_repeats(rails->items + first, energy_count, direct_end - first);
    add_channels(rails, chip, &current);
    /* Beside a power, currents are its factors or its parts, unless a rule knows better. */
    for (size_t i = direct_end; i < rails->count; i++)
        rails->items[i].ignored = direct_end > first;
}

/* Batteries and chargers show up here as well, with - turned into _. */
static bool is_power_supply(const struct kj_chip *chip, const char *sysroot)
{
    size_t count;
    struct kj_path *supplies =
        kj_sysfs_list(kj_path("%s/sys/class/power_supply", sysroot), "*", &count);
    bool found = strstr(chip->device.text, "/power_supply/");
    for (size_t i = 0; i < count; i++) {
        for (char *dash; (dash = strchr(supplies[i].text, '-'));)
            *dash = '_';
        found |= !strcmp(kj_path_name(&supplies[i]), chip->name);
    }
    free(supplies);
    return found;
}

void kj_find_hwmon_rails(struct kj_rails *rails, const char *sysroot)
{
    size_t count;
    struct kj_chip *chips = kj_hwmon_chips(sysroot, "!(amdgpu|i915|i915_gt*|xe)", &count);
    for (size_t i = 0; i < count; i++)
        if (!is_power_supply(&chips[i], sysroot))
            add_chip(rails, &chips[i]);
    free(chips);
}

static void find_voltage_by_label(struct kj_rail *rail)
{
    size_t count;
    struct kj_path *labels = kj_sysfs_list(rail->chip.folder, "in+([0-9])_label", &count);
    for (size_t i = 0; i < count && !*rail->voltage; i++) {
        const char *file = kj_path_name(&labels[i]);
        char label[KJ_NAME_SIZE];
        KJ_SYSFS_TEXT(&rail->chip.folder, file, label);
        cut_word(label, "Voltage");
        /* PMBus chips have vin and iin, vout1 and iout1. */
        if (kj_matches("v@(in|out)*([0-9])", label) && kj_matches("i*", rail->label))
            *label = *rail->label;
        if (*label && !strcmp(label, rail->label))
            snprintf(rail->voltage, sizeof rail->voltage, "%.*s", (int)strcspn(file, "_"), file);
    }
    free(labels);
}

bool kj_pair_current(struct kj_rail *rail)
{
    const struct kj_path *folder = &rail->chip.folder;
    if (!strcmp(rail->voltage, "same"))
        KJ_SET_TEXT(rail->voltage, kj_path("in%s", rail->channel + strlen("curr")).text);
    if (!*rail->voltage)
        find_voltage_by_label(rail);
    KJ_SET_TEXT(rail->files[1], kj_path("%s_input", rail->voltage).text);
    return kj_sysfs_has(folder, rail->files[1]) &&
           !kj_sysfs_is(folder, kj_path("%s_enable", rail->voltage).text, "0");
}
