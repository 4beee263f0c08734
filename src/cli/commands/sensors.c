#include "cli/live.h"
#include "cli/sensor_options.h"
#include "os/file.h"
#include "os/memory.h"
#include "os/os.h"
#include "report/json_values.h"
#include "report/text.h"
#include "sensors/capture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct choices {
    const char *format, *capture;
};

static const struct kj_option option_list[] = {
    {"format", 'f', KJ_OPTION_TEXT, offsetof(struct choices, format), "table|json",
     "how to list them"},
    {"capture", 0, KJ_OPTION_TEXT, offsetof(struct choices, capture), "FILE",
     "save the sensor files as a tar archive, without serial numbers"},
    {0},
};

static const char *other_name(const struct kj_live_view *view, size_t index)
{
    const struct kj_sensor_use *use = &view->uses[index];
    return use->verdict == KJ_INSIDE || use->verdict == KJ_REPEATS
               ? view->values[use->other].info.name
               : NULL;
}

static int name_width(const struct kj_live_view *view, bool of_energy)
{
    int width = 12;
    for (size_t i = 0; i < view->count; i++) {
        int length = (int)strlen(view->values[i].info.name);
        if (kj_measures_energy(&view->values[i].info) == of_energy && length > width)
            width = length;
    }
    return width < 32 ? width : 32;
}

static void print_row(int width, const char *const cells[6])
{
    const int status_width = 22,
              widths[] = {-width, -(KJ_TABLE_WIDTH - 35 - status_width - width), -7, 8, 8};
    for (size_t i = 0; i < KJ_COUNT(widths); i++) {
        fputs("  ", stdout);
        kj_print_cell(stdout, cells[i], widths[i]);
    }
    char *status = kj_printable_text(cells[5]);
    printf("  %s\n", status);
    free(status);
}

static void print_energy(const struct kj_live_view *view)
{
    int width = name_width(view, true), rows = 0;
    for (size_t i = 0; i < view->count; i++) {
        const struct kj_live_value *value = &view->values[i];
        const struct kj_sensor_info *info = &value->info;
        if (!kj_measures_energy(info))
            continue;
        if (!rows++)
            print_row(width, (const char *[]){"sensor", "covers", "scope", "every", "power",
                                              "in a total"});
        const char *other = other_name(view, i);
        char *status = kj_format("%s%s%s", kj_verdict_name(view->uses[i].verdict), other ? " " : "",
                                 other ? other : "");
        double every_s = *value->problem      ? NAN
                         : info->period_s > 0 ? info->period_s
                                              : value->interval_s;
        print_row(width, (const char *[]){info->name, info->label, kj_scope_name(info->scope),
                                          kj_figure(every_s, "s").text, kj_live_figure(value).text,
                                          status});
        free(status);
    }
    if (!rows)
        kj_print_paragraph(stdout, "", KJ_NO_SENSOR_ADVICE);
}

static void print_others(const struct kj_live_view *view)
{
    int width = name_width(view, false), rows = 0;
    for (size_t i = 0; i < view->count; i++) {
        if (kj_measures_energy(&view->values[i].info))
            continue;
        fputs(rows++ ? "  " : "\n  Also recorded:\n  ", stdout);
        kj_print_cell(stdout, view->values[i].info.name, -width);
        fputs("  ", stdout);
        printf("%s\n", kj_live_figure(&view->values[i]).text);
    }
}

static void print_table(const struct kj_live_view *view)
{
    print_energy(view);
    print_others(view);
    for (size_t i = 0; i < view->count; i++) {
        const struct kj_live_value *value = &view->values[i];
        if (!*value->problem || !(kj_measures_energy(&value->info) || *value->info.problem))
            continue;
        char *text = kj_format("%s cannot be read: %s", value->info.name, value->problem);
        putchar('\n');
        kj_print_paragraph(stdout, "", text);
        free(text);
    }
}

static void set_stated_text(json_t *object, const char *key, const char *text)
{
    kj_json_set_text(object, key, *text ? text : NULL);
}

static void set_stated_number(json_t *object, const char *key, double number)
{
    kj_json_set_number(object, key, number > 0 ? number : NAN);
}

static void add_entry(json_t *object, const struct kj_live_view *view, size_t index)
{
    const struct kj_live_value *value = &view->values[index];
    const struct kj_sensor_info *info = &value->info;
    kj_json_set_text(object, "name", info->name);
    set_stated_text(object, "label", info->label);
    kj_json_set_text(object, "scope", kj_scope_name(info->scope));
    set_stated_text(object, "uuid", info->hardware.uuid);
    set_stated_text(object, "pci", info->hardware.pci);
    if (info->quantity == KJ_THROTTLE)
        kj_json_set_text(object, kj_live_field(value),
                         isnan(value->value) ? NULL : kj_live_figure(value).text);
    else
        kj_json_set_number(object, kj_live_field(value), value->value);
    set_stated_text(object, "problem", value->problem);
    if (!kj_measures_energy(info))
        return;
    json_object_set_new(object, "counted", json_boolean(view->uses[index].verdict == KJ_COUNTED));
    kj_json_set_text(object, "status", kj_verdict_name(view->uses[index].verdict));
    kj_json_set_text(object, "other", other_name(view, index));
    set_stated_text(object, "response", info->response);
    set_stated_number(object, "period_s", info->period_s);
    set_stated_number(object, "window_s", info->window_s);
    set_stated_number(object, "lag_s", info->lag_s);
    set_stated_number(object, "interval_s", value->interval_s);
    set_stated_number(object, "limit_w", info->limit_w);
    set_stated_number(object, "gain_error", info->gain_error);
}

static void print_json(const struct kj_live_view *view)
{
    json_t *root = json_object();
    json_object_set_new(root, "version", json_integer(1));
    kj_json_set_number(root, "power_w", view->total_w);
    json_t *sensors = kj_json_add_array(root, "sensors"),
           *series = kj_json_add_array(root, "series");
    for (size_t i = 0; i < view->count; i++)
        add_entry(
            kj_json_append_object(kj_measures_energy(&view->values[i].info) ? sensors : series),
            view, i);
    kj_json_print(stdout, root);
}

static bool list(const struct kj_sensor_options *options, bool as_json, struct kj_error *error)
{
    struct kj_live *live = kj_live_start(options, error);
    if (!live)
        return false;
    kj_sleep_until(kj_now_ns() + kj_live_warm_up_ns(live));
    (as_json ? print_json : print_table)(kj_live_look(live));
    kj_live_stop(live);
    return kj_file_finish(stdout, "the list", error);
}

static bool capture(const char *sysroot, const char *path, struct kj_error *error)
{
    if (!kj_can_capture(sysroot, error))
        return false;
    FILE *archive = kj_file_create(path, error);
    if (!archive)
        return false;
    kj_capture_sensors(sysroot, archive);
    if (!kj_file_finish(archive, path, error))
        return false;
    char *word = kj_shell_word(path), *shown = kj_printable_text(word);
    fprintf(stderr,
            "Saved. To use it: mkdir machine && tar -C machine -xf %s && kerjoule sensors "
            "--sysroot machine\n",
            shown);
    free(shown);
    free(word);
    return true;
}

static int sensors(int argc, char **argv)
{
    struct choices choices = {.format = "table"};
    struct kj_sensor_options options = {0};
    int first = kj_parse_options(
        &kj_sensors_command,
        (struct kj_option_group[]){{option_list, &choices}, {kj_sensor_option_list, &options}, {0}},
        argc, argv);
    if (first < argc)
        return kj_complain("sensors takes no operand, but got '%s'; choose a sensor with --sensor",
                           argv[first]);
    bool as_json = !strcmp(choices.format, "json");
    if (!as_json && strcmp(choices.format, "table") != 0)
        return kj_complain("there is no format '%s' here; use table or json", choices.format);
    struct kj_error error;
    bool done = choices.capture ? capture(options.sysroot, choices.capture, &error)
                                : list(&options, as_json, &error);
    return done ? 0 : kj_complain("%s", error.text);
}

const struct kj_command kj_sensors_command = {
    .name = "sensors",
    .summary = "List the sensors, and how to fix those that cannot be read",
    .usage = "[OPTION...]",
    .examples = "  kerjoule sensors\n"
                "  kerjoule sensors --format json\n"
                "  sudo kerjoule sensors --capture machine.tar\n",
    .run = sensors,
};
