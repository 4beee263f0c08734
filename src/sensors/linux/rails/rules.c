/* Applies rails.ini, whose top describes it. */
#include "sensors/linux/rails/rails.h"

#include <ini.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    struct kj_rails *rails;
    char machine[KJ_NAME_SIZE], section[KJ_NAME_SIZE];
    bool *excluded; /* per rail, by a condition of this section */
};

static bool is_condition(const char *key)
{
    return kj_matches("machine|chip|device|channel", key);
}

static bool meets(const struct reader *reader, const struct kj_rail *rail, const char *key,
                  const char *pattern)
{
    if (!strcmp(key, "machine"))
        return !*reader->machine || kj_matches(pattern, reader->machine);
    if (!strcmp(key, "chip"))
        return kj_matches(pattern, rail->chip.name);
    if (!strcmp(key, "device"))
        return kj_matches(pattern, kj_path_name(&rail->chip.device));
    return kj_rail_matches(rail, pattern);
}

static bool set_scope(struct kj_sensor_info *info, const char *value)
{
    for (enum kj_scope scope = 0; scope < KJ_SCOPES; scope++) {
        if (!strcmp(kj_scope_name(scope), value)) {
            info->scope = scope;
            return true;
        }
    }
    return false;
}

static bool set(struct kj_rail *rail, const char *key, const char *value)
{
    struct kj_sensor_info *info = &rail->info;
    if (!strcmp(key, "scope"))
        return set_scope(info, value);
    if (!strcmp(key, "name"))
        KJ_SET_TEXT(info->name, strcmp(value, "label") ? value : kj_path("%s", rail->label).text);
    else if (!strcmp(key, "label"))
        KJ_SET_TEXT(info->label, value);
    else if (!strcmp(key, "response"))
        KJ_SET_TEXT(info->response, value);
    else if (!strcmp(key, "voltage"))
        KJ_SET_TEXT(rail->voltage, value);
    else if (!strcmp(key, "inside"))
        KJ_SET_TEXT(rail->inside, value);
    else if (!strcmp(key, "repeats"))
        KJ_SET_TEXT(rail->repeats, value);
    else if (!strcmp(key, "ignore"))
        rail->ignored = !strcmp(value, "yes");
    else if (!strcmp(key, "card"))
        rail->on_card = !strcmp(value, "yes");
    else if (!strcmp(key, "period_ms"))
        info->period_s = (double)strtol(value, NULL, 10) / 1e3;
    else if (!strcmp(key, "averages"))
        rail->averages = !strcmp(value, "yes");
    else if (!strcmp(key, "spans_chips"))
        rail->spans_chips = !strcmp(value, "yes");
    else
        return false;
    return true;
}

static int take_line(void *context, const char *section, const char *key, const char *value)
{
    struct reader *reader = context;
    struct kj_rails *rails = reader->rails;
    if (strcmp(section, reader->section) != 0)
        memset(reader->excluded, 0, rails->count * sizeof *reader->excluded);
    KJ_SET_TEXT(reader->section, section);
    bool condition = is_condition(key), sound = true;
    for (size_t i = 0; i < rails->count; i++) {
        if (reader->excluded[i])
            continue;
        if (condition)
            reader->excluded[i] = !meets(reader, &rails->items[i], key, value);
        else
            sound &= set(&rails->items[i], key, value);
    }
    return sound;
}

bool kj_apply_rules(struct kj_rails *rails, const struct kj_sensor_options *options,
                    struct kj_error *error)
{
    struct reader reader = {rails, .excluded = calloc(rails->count, sizeof(bool))};
    struct kj_path sys = kj_path("%s/sys", options->sysroot),
                   file = kj_path("%s/rails.ini", options->data_folder);
    if (!KJ_SYSFS_TEXT(&sys, "firmware/devicetree/base/model", reader.machine))
        KJ_SYSFS_TEXT(&sys, "class/dmi/id/product_name", reader.machine);
    int line = reader.excluded ? ini_parse(file.text, take_line, &reader) : -1;
    free(reader.excluded);
    if (line < 0)
        return KJ_FAIL(
            error,
            "cannot read %s, which says what this machine's sensors cover; install kerjoule again",
            file.text);
    if (line > 0)
        return KJ_FAIL(error,
                       "%s, line %d: not a key and value that the top of that file describes",
                       file.text, line);
    return true;
}
