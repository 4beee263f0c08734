#include "analysis/model/estimates.h"
#include "analysis/split/split.h"
#include "os/memory.h"
#include "report/figures.h"
#include "report/table.h"
#include "report/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_LINES = 20, MOST_MEMBERS = 12, SMALL_GROUP = 3, NARROWEST_NAME = 17, CELLS = 6 };

struct line {
    char *name;
    struct kj_figure cells[CELLS];
};

/* Devices that one sensor measures together share a section. */
struct section {
    const struct kj_result *result;
    bool *has_device;
    bool estimated;
    const struct kj_device_row *device;
    double energy_j, idle_w;
    struct kj_energy host;
    struct line *lines;
    size_t line_count;
};

static void add_line(struct section *section, char *name, const struct kj_tally *tally,
                     bool is_one_kernel)
{
    struct line *line = KJ_APPEND(section->lines, section->line_count);
    line->name = name;
    if (tally->launches)
        snprintf(line->cells[0].text, sizeof line->cells[0].text, "%" PRId64, tally->launches);
    line->cells[1] = kj_figure(tally->time_s, "s");
    if (tally->launches)
        line->cells[2] = kj_figure(is_one_kernel ? kj_energy_per_launch(tally) : NAN, "J");
    line->cells[3] = kj_figure_of_energy(tally->energy, tally->known_s, "W");
    line->cells[4] = kj_figure_of_energy(tally->energy, 1, "J");
    line->cells[5] = section->estimated && !isnan(tally->energy.joules)
                         ? (struct kj_figure){"estimated"}
                         : kj_figure_of_share(tally->energy.joules / section->energy_j);
}

static void add_kernel(struct section *section, const char *indent, uint32_t index)
{
    const struct kj_kernel_row *kernel = &section->result->kernels[index];
    const struct kj_device_row *device = &section->result->devices[kernel->device];
    char *name = device == section->device
                     ? kj_format("%s%s", indent, kernel->short_name)
                     : kj_format("%s%s on %s", indent, kernel->short_name, device->name);
    add_line(section, name, &kernel->tally, true);
}

static void add_rest(struct section *section, const char *indent, const uint32_t *kernels,
                     size_t count)
{
    if (count == 1)
        add_kernel(section, indent, *kernels);
    if (count < 2)
        return;
    struct kj_tally tally = kj_tally_of(section->result, kernels, count);
    add_line(section, kj_format("%s%zu more (--all lists them)", indent, count), &tally, false);
}

static void add_group(struct section *section, const struct kj_group_row *group, bool all)
{
    bool small = group->kernel_count <= SMALL_GROUP;
    char *names = small ? kj_group_names(section->result, group, SMALL_GROUP)
                        : kj_format("%zu kernels", group->kernel_count);
    add_line(section, kj_format("%s (shared)", names), &group->tally, false);
    free(names);
    if (small && !all)
        return;
    size_t shown = all || group->kernel_count < MOST_MEMBERS ? group->kernel_count : MOST_MEMBERS;
    for (size_t i = 0; i < shown; i++)
        add_kernel(section, "  ", group->kernels[i]);
    add_rest(section, "  ", group->kernels + shown, group->kernel_count - shown);
}

static void add_kernels(struct section *section, bool all)
{
    const struct kj_result *result = section->result;
    uint32_t *rest = NULL;
    size_t rest_count = 0;
    bool *group_shown = KJ_NEW(bool, result->group_count);
    for (size_t rank = 0; rank < result->kernel_count; rank++) {
        uint32_t index = result->ranking[rank], group = result->kernels[index].group;
        if (!section->has_device[result->kernels[index].device] ||
            (group != KJ_NONE && group_shown[group]))
            continue;
        if (!all && section->line_count > MOST_LINES) {
            *KJ_APPEND(rest, rest_count) = index;
        } else if (group == KJ_NONE) {
            add_kernel(section, "", index);
        } else {
            add_group(section, &result->groups[group], all);
            group_shown[group] = true;
        }
    }
    add_rest(section, "", rest, rest_count);
    free(rest);
    free(group_shown);
}

static void add_remainder(struct section *section)
{
    const struct kj_result *result = section->result;
    double rest_j = section->energy_j - section->host.joules;
    for (size_t i = 0; i < result->kernel_count; i++)
        if (section->has_device[result->kernels[i].device])
            rest_j -= fmax(0, result->kernels[i].tally.energy.joules);
    if (isnan(section->idle_w))
        return;
    if (section->host.joules > 0)
        add_line(section, kj_copy_text("CPU load"),
                 &(struct kj_tally){
                     .time_s = NAN, .known_s = result->duration_s, .energy = section->host},
                 false);
    double idle_s = result->sensors[section->device->sensors[0]].idle_s;
    /* Over a sliver of time, the remainder is the fit's error more than it is idle power. */
    bool telling = idle_s > 0.02 * result->duration_s;
    add_line(section, kj_copy_text("no kernel running"),
             &(struct kj_tally){
                 .time_s = idle_s, .known_s = telling ? idle_s : NAN, .energy = {rest_j, NAN, NAN}},
             false);
}

static void sum_sensors(struct section *section)
{
    const struct kj_device_row *device = section->device;
    section->energy_j = section->idle_w = device->sensor_count ? 0 : NAN;
    for (size_t i = 0; i < device->sensor_count; i++) {
        const struct kj_sensor_row *sensor = &section->result->sensors[device->sensors[i]];
        section->energy_j += sensor->accounted_j;
        section->idle_w += sensor->fitted ? sensor->fit.idle_w : NAN;
        const struct kj_split *split = kj_split_of(section->result, device->sensors[i]);
        if (split)
            section->host = (struct kj_energy){section->host.joules + split->cpu.joules,
                                               section->host.low_j + split->cpu.low_j,
                                               section->host.high_j + split->cpu.high_j};
    }
}

static void print_heading(FILE *out, const struct section *section)
{
    static const char *const scopes[KJ_SCOPES] = {[KJ_SCOPE_SYSTEM] = "whole system, ",
                                                  [KJ_SCOPE_PACKAGE] = "whole package, ",
                                                  [KJ_SCOPE_CPU] = "CPU cores, ",
                                                  [KJ_SCOPE_GPU] = "GPU alone, ",
                                                  [KJ_SCOPE_BOARD] = "whole board, "};
    const struct kj_device_row *device = section->device;
    const struct kj_sensor_info *sensor =
        device->sensor_count ? section->result->uses[device->sensors[0]].info : NULL;
    char *name = kj_fitted_text(*device->name ? device->name
                                : sensor      ? sensor->name
                                              : "Kernels",
                                52);
    const char *scope = sensor               ? scopes[sensor->scope]
                        : section->estimated ? "estimated, not measured, "
                                             : "no sensor, ";
    fprintf(out, "%s, %s%s", name, scope ? scope : "",
            kj_figure(section->result->duration_s, "s").text);
    if (!isnan(section->energy_j))
        fprintf(out, ", %s", kj_figure(section->energy_j, "J").text);
    if (!isnan(section->idle_w))
        fprintf(out, ", idle %s", kj_figure(section->idle_w, "W").text);
    fputs(section->result->partial ? " (partial)\n\n" : "\n\n", out);
    free(name);
}

static void print_lines(FILE *out, const struct section *section)
{
    int widths[CELLS] = {0}, name_width = NARROWEST_NAME, room = KJ_TABLE_WIDTH - 2;
    for (size_t i = 0; i < section->line_count; i++) {
        char *name = kj_printable_text(section->lines[i].name);
        name_width = (int)fmax(name_width, kj_text_width(name));
        free(name);
        for (int j = 0; j < CELLS; j++)
            widths[j] = (int)fmax(widths[j], 2 + kj_text_width(section->lines[i].cells[j].text));
    }
    for (int j = 0; j < CELLS; j++)
        room -= widths[j];
    name_width = (int)fmax(NARROWEST_NAME, fmin(name_width, room));
    for (size_t i = 0; i < section->line_count; i++) {
        fputs("  ", out);
        kj_print_cell(out, section->lines[i].name, -name_width);
        for (int j = 0; j < CELLS; j++)
            kj_print_cell(out, section->lines[i].cells[j].text, widths[j]);
        fputc('\n', out);
    }
    fputc('\n', out);
}

static bool share_sensors(const struct kj_device_row *a, const struct kj_device_row *b)
{
    return a == b || (a->sensor_count && b->sensor_count && a->sensors[0] == b->sensors[0]);
}

static void print_section(FILE *out, const struct kj_result *result, size_t device, bool all)
{
    struct section section = {.result = result,
                              .has_device = KJ_NEW(bool, result->device_count),
                              .estimated = kj_is_estimated(result, device),
                              .device = &result->devices[device]};
    for (size_t i = 0; i < result->device_count; i++)
        section.has_device[i] = share_sensors(section.device, &result->devices[i]);
    sum_sensors(&section);
    *KJ_APPEND(section.lines, section.line_count) =
        (struct line){kj_copy_text("kernel"),
                      {{"launches"}, {"time"}, {"per launch"}, {"power"}, {"energy"}, {"share"}}};
    if (section.estimated)
        section.lines->cells[5] = (struct kj_figure){"basis"};
    add_kernels(&section, all);
    add_remainder(&section);
    print_heading(out, &section);
    print_lines(out, &section);
    for (size_t i = 0; i < section.line_count; i++)
        free(section.lines[i].name);
    free(section.lines);
    free(section.has_device);
}

void kj_print_kernels(FILE *out, const struct kj_result *result,
                      const struct kj_report_options *options)
{
    for (size_t i = 0; i < result->device_count; i++) {
        size_t first = 0;
        while (!share_sensors(&result->devices[first], &result->devices[i]))
            first++;
        if (first == i && result->devices[i].used)
            print_section(out, result, i, options->all);
    }
}
