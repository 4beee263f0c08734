/* Makes sensors of the rails. */
#include "sensors/linux/rails/rails.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RAILS = 2048 };

struct kj_rail *kj_rail_add(struct kj_rails *rails, const struct kj_chip *chip, const char *channel,
                            enum kj_quantity quantity, double scale)
{
    struct kj_rail *items = rails->count < MOST_RAILS
                                ? realloc(rails->items, (rails->count + 1) * sizeof *items)
                                : NULL;
    if (!items)
        return NULL;
    rails->items = items;
    struct kj_rail *rail = &items[rails->count++];
    *rail = (struct kj_rail){*chip,
                             .info = {.quantity = quantity,
                                      .scale = scale,
                                      .sampling = quantity == KJ_ENERGY ? KJ_COUNTER : KJ_POINT}};
    KJ_SET_TEXT(rail->channel, channel);
    return rail;
}

bool kj_rail_matches(const struct kj_rail *rail, const char *pattern)
{
    return kj_matches(pattern, rail->channel) || (*rail->label && kj_matches(pattern, rail->label));
}

static bool is_name_taken(const struct kj_sensors *sensors, const struct kj_rails *rails,
                          const struct kj_rail *rail)
{
    for (const struct kj_rail *other = rails->items; other < rail; other++)
        if (!other->ignored && !strcmp(other->info.name, rail->info.name))
            return true;
    return kj_sensor_named(sensors, rail->info.name) != NULL;
}

/* Names are settled before any sensor is added, since a rail may come before its parent. */
static void give_name(const struct kj_sensors *sensors, const struct kj_rails *rails,
                      struct kj_rail *rail)
{
    struct kj_sensor_info *info = &rail->info;
    const char *device = kj_path_name(&rail->chip.device),
               *part = *rail->label ? rail->label : rail->channel;
    struct kj_path chip = kj_matches("+([0-9])-00??", device)
                              ? kj_path("%s-%s", rail->chip.name, device)
                              : kj_path("%s", rail->chip.name);
    struct kj_path stem =
        *info->name ? kj_path("%s", info->name) : kj_path("%s-%s", chip.text, part);
    for (char *space; (space = strchr(stem.text, ' '));)
        *space = '-';
    snprintf(info->name, sizeof info->name, "%.100s", stem.text);
    for (unsigned copy = 2; is_name_taken(sensors, rails, rail); copy++)
        snprintf(info->name, sizeof info->name, "%.100s.%u", stem.text, copy);
    if (!*info->label)
        KJ_SET_TEXT(info->label, kj_path("%s %s", rail->chip.name, part).text);
}

/* A rail of the same chip; else, where the rules allow, of another such chip; else any sensor. */
static const char *find_named(const struct kj_sensors *sensors, const struct kj_rails *rails,
                              const struct kj_rail *rail, const char *pattern)
{
    const char *found = "";
    for (const struct kj_rail *other = rails->items; other < rails->items + rails->count; other++) {
        if (other == rail || other->ignored || strcmp(other->chip.name, rail->chip.name) != 0 ||
            !kj_rail_matches(other, pattern))
            continue;
        if (!strcmp(other->chip.folder.text, rail->chip.folder.text))
            return other->info.name;
        if (!*found && rail->spans_chips)
            found = other->info.name;
    }
    for (size_t i = 0; !*found && i < kj_sensors_count(sensors); i++) {
        const struct kj_sensor_info *info = kj_sensors_info(sensors, i);
        if (kj_measures_energy(info) && kj_matches(pattern, info->name))
            found = info->name;
    }
    return found;
}

/* Two drivers, on two functions of one card, can each show its sensors. */
static const char *find_twin(const struct kj_rails *rails, const struct kj_rail *rail)
{
    const char *address = rail->info.hardware.pci;
    for (const struct kj_rail *other = rails->items; rail->on_card && other < rail; other++)
        if (other->on_card && !other->ignored && !strcmp(other->channel, rail->channel) &&
            strcmp(other->chip.name, rail->chip.name) != 0 &&
            !strncmp(other->info.hardware.pci, address, strcspn(address, ".")))
            return other->info.name;
    return "";
}

static void link_rail(const struct kj_sensors *sensors, const struct kj_rails *rails,
                      struct kj_rail *rail)
{
    struct kj_sensor_info info = rail->info;
    if (*rail->inside)
        KJ_SET_TEXT(info.parent, find_named(sensors, rails, rail, rail->inside));
    KJ_SET_TEXT(info.repeats, *rail->repeats ? find_named(sensors, rails, rail, rail->repeats)
                                             : find_twin(rails, rail));
    if (info.scope == KJ_SCOPE_UNKNOWN && *info.parent)
        info.scope = KJ_SCOPE_RAIL;
    if (rail->averages && info.period_s > 0 && info.quantity == KJ_POWER) {
        info.sampling = KJ_AVERAGE;
        info.window_s = info.period_s;
    }
    /* The chip's profile says that there is no lag. */
    if (rail->info.lag_s > 0)
        *info.response = '\0';
    rail->info = info;
}

/* A few reads a period show when each new value came. Many chips sit on slow buses. */
static struct kj_source rates_of(const struct kj_sensors *sensors, const struct kj_rail *rail)
{
    const struct kj_sensor_info *info = &rail->info;
    double slow_s = fmax(info->period_s, info->window_s);
    int64_t ticks = (int64_t)(fmin(slow_s / 4, 0.2) * 1e9) / KJ_TICK;
    ticks = ticks < 2 ? 2 : ticks;
    struct kj_source rates = {
        .interval_ns = ticks * KJ_TICK, .slowest_ns = 4 * ticks * KJ_TICK, .thread = "rails"};
    double settle_s = 0.1 + info->period_s + info->window_s + KJ_LAGS_TO_SETTLE * rail->info.lag_s;
    rates.settle_ns = (int64_t)(fmin(settle_s, 3) * 1e9);
    if (info->scope == KJ_SCOPE_SYSTEM || info->scope == KJ_SCOPE_UNKNOWN) {
        rates.settle_ns = kj_last_resort_settle_ns(sensors, rates.settle_ns);
        KJ_SET_TEXT(rates.thread, "other rails");
    }
    return rates;
}

static void add_sensor(struct kj_sensors *sensors, struct kj_rail *rail)
{
    /* A part of a card does not stand for the card. */
    if (*rail->info.parent)
        rail->info.hardware = (struct kj_hardware_id){0};
    const char *voltage = *rail->files[1] ? rail->files[1] : NULL;
    kj_probe_add(sensors, &rail->info,
                 (struct kj_probe){&rail->chip.folder, .files = {rail->files[0], voltage},
                                   .decode = rail->decode, .rates = rates_of(sensors, rail)});
}

static void add_sensors(struct kj_sensors *sensors, struct kj_rails *rails)
{
    struct kj_rail *end = rails->items + rails->count;
    for (struct kj_rail *rail = rails->items; rail < end; rail++) {
        if (kj_matches("curr*", rail->channel) && !rail->ignored)
            rail->ignored = !kj_pair_current(rail);
        if (rail->on_card)
            rail->info.hardware = kj_device_hardware(&rail->chip.device);
        if (!rail->ignored)
            give_name(sensors, rails, rail);
    }
    for (struct kj_rail *rail = rails->items; rail < end; rail++)
        if (!rail->ignored)
            link_rail(sensors, rails, rail);
    for (struct kj_rail *rail = rails->items; rail < end; rail++)
        if (!rail->ignored)
            add_sensor(sensors, rail);
}

static bool discover(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error)
{
    struct kj_rails rails = {0};
    kj_find_hwmon_rails(&rails, options->sysroot);
    kj_find_vendor_rails(sensors, &rails, options->sysroot);
    bool sound = !rails.count || !options->data_folder || kj_apply_rules(&rails, options, error);
    /* Without the rules, nothing says which rails contain which. */
    for (size_t i = 0; !options->data_folder && rails.count > 1 && i < rails.count; i++)
        KJ_SET_TEXT(rails.items[i].info.problem,
                    "kerjoule's data folder was not found, so what this "
                    "sensor covers is unknown; install kerjoule again");
    if (sound && rails.count)
        add_sensors(sensors, &rails);
    free(rails.items);
    return sound;
}

const struct kj_backend kj_rails_backend = {discover};
