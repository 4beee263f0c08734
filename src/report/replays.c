/* docs/bench.md lists the fields. */
#include "report/replays.h"

#include "analysis/replays/replays.h"
#include "os/memory.h"
#include "report/figures.h"
#include "report/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 6, NAME_WIDTH = 31 };
static const int widths[CELLS] = {10, 10, 15, 17, 7, 8};

static const char *short_name(const struct kj_result *result, const struct kj_replay_row *row)
{
    for (size_t i = 0; i < result->kernel_count; i++)
        if (strcmp(result->kernels[i].symbol, row->kind->symbol) == 0)
            return result->kernels[i].short_name;
    return row->name;
}

/* What tells a replay from the others of its kernel. */
static struct kj_figure setting_of(const struct kj_result *result, const struct kj_replay_row *row)
{
    bool sizes = false, devices = false;
    for (size_t i = 0; i < result->replays->count; i++) {
        const struct kj_replay_row *other = &result->replays->rows[i];
        bool same = strcmp(other->kind->symbol, row->kind->symbol) == 0;
        sizes |= same && other->kind->size != row->kind->size;
        devices |= same && other->device != row->device;
    }
    struct kj_figure setting = {""};
    char *at = setting.text, *end = at + sizeof setting.text;
    if (row->units)
        at += snprintf(at, end - at, ", %" PRIu32 " unit%s", row->units, row->units > 1 ? "s" : "");
    else if (devices)
        at += snprintf(at, end - at, ", device %" PRIu32, row->device + 1);
    if (row->held_hz > 0)
        snprintf(at, end - at, ", %.0f MHz", row->held_hz / 1e6);
    else if (sizes && !row->units)
        snprintf(at, end - at, ", size %" PRId64, row->kind->size);
    return setting;
}

static struct kj_figure megahertz(double hertz)
{
    struct kj_figure figure = {"-"};
    if (hertz > 0)
        snprintf(figure.text, sizeof figure.text, "%.0f", hertz / 1e6);
    return figure;
}

static void print_line(FILE *out, const char *name, const char *setting,
                       const struct kj_figure cells[CELLS])
{
    char *fitted = kj_fitted_text(name, (int)fmax(8, NAME_WIDTH - (int)strlen(setting)));
    char *label = kj_format("%s%s", fitted, setting);
    fputs("  ", out);
    kj_print_cell(out, label, -NAME_WIDTH);
    for (int i = 0; i < CELLS; i++) {
        fputc(' ', out);
        kj_print_cell(out, cells[i].text, (int)fmax(widths[i] - 1, kj_text_width(cells[i].text)));
    }
    fputc('\n', out);
    free(label);
    free(fitted);
}

static void print_row(FILE *out, const struct kj_result *result, const struct kj_replay_row *row)
{
    const struct kj_burst_power *power = &row->power;
    print_line(out, short_name(result, row), setting_of(result, row).text,
               (struct kj_figure[]){
                   kj_figure(row->launch_s, "s"), kj_figure(row->own_launch_s, "s"),
                   kj_figure_with_interval(power->watts, power->low_w, power->high_w, "W"),
                   kj_figure_of_energy(kj_replay_launch_energy(row), 1, "J"),
                   megahertz(row->clock_hz), megahertz(row->own_clock_hz)});
}

static void say(FILE *out, char *sentence)
{
    kj_print_paragraph(out, "  ", sentence);
    free(sentence);
}

static struct kj_figure within(double watts, double margin_w)
{
    return kj_figure_with_interval(watts, watts - margin_w, watts + margin_w, "W");
}

static void print_sweep(FILE *out, const struct kj_result *result,
                        const struct kj_unit_sweep *sweep)
{
    const struct kj_replay_row *row = &result->replays->rows[sweep->first];
    bool held = row->held_hz > 0;
    char *rest = isnan(sweep->idle_w)
                     ? kj_copy_text("; the fixed part needs a longer --time-limit")
                     : kj_format(", on top of a fixed %s and idle %s",
                                 within(sweep->fixed_w, sweep->fixed_margin_w).text,
                                 kj_figure(sweep->idle_w, "W").text);
    say(out,
        kj_format("%s%s%s%s draws %s per compute unit, including the memory that it keeps busy%s. "
                  "From %" PRIu32 " to %" PRIu32 " units, each "
                  "unit does %.0f %% of the work per second that it did.",
                  short_name(result, row), held ? " at " : "",
                  held ? megahertz(row->held_hz).text : "", held ? " MHz" : "",
                  within(sweep->unit_w, sweep->unit_margin_w).text, rest, sweep->fewest_units,
                  sweep->most_units, 100 * sweep->scaling));
    free(rest);
}

static bool leaves_any_unmeasured(const struct kj_result *result)
{
    for (size_t i = 0; i < result->replays->count; i++) {
        const struct kj_replay_row *row = &result->replays->rows[i];
        if (row->size != KJ_NONE && !row->units && isnan(row->held_hz) &&
            result->kernels[result->sizes[row->size].kernel].basis != KJ_MEASURED)
            return true;
    }
    return false;
}

void kj_print_replays(FILE *out, const struct kj_result *result)
{
    const struct kj_replays *replays = result->replays;
    if (!replays || !replays->count)
        return;
    fputs("Replayed in bursts\n\n", out);
    print_line(out, "kernel", "",
               (struct kj_figure[]){
                   {"time"}, {"own time"}, {"power"}, {"per launch"}, {"MHz"}, {"own MHz"}});
    for (size_t i = 0; i < replays->count; i++)
        print_row(out, result, &replays->rows[i]);
    fputc('\n', out);
    for (size_t i = 0; i < replays->sweep_count; i++)
        print_sweep(out, result, &replays->sweeps[i]);
    for (const struct kj_replay_row *row = replays->rows; row < replays->rows + replays->count;
         row++)
        if (row->least_energy)
            say(out, kj_format("%s%s uses the least energy of the clocks tried: %s a launch.",
                               short_name(result, row), setting_of(result, row).text,
                               kj_figure_of_energy(kj_replay_launch_energy(row), 1, "J").text));
    kj_print_paragraph(out, "  ",
                       "A replay has warm caches and stays under the power cap; \"own\" is how the "
                       "program's launches ran. Time spent replaying is left out of the totals.");
    if (leaves_any_unmeasured(result))
        kj_print_paragraph(
            out, "  ",
            "A kernel counts as measured once replays that resemble its own launches cover most of "
            "its time. A longer --time-limit reaches more of its sizes.");
    fputc('\n', out);
}

static void add_subject(json_t *object, const struct kj_result *result,
                        const struct kj_replay_row *row)
{
    kj_json_set_text(object, "name", row->name);
    kj_json_set_text(object, "symbol", row->kind->symbol);
    kj_json_set_text(object, "device", result->devices[row->device].name);
    kj_json_set_number(object, "held_clock_hz", row->held_hz);
}

static void add_replay(json_t *object, const struct kj_result *result,
                       const struct kj_replay_row *row)
{
    struct kj_energy energy = kj_replay_launch_energy(row);
    add_subject(object, result, row);
    json_object_set_new(object, "size", json_integer(row->kind->size));
    json_object_set_new(object, "units", row->units ? json_integer(row->units) : json_null());
    json_object_set_new(object, "repeats", json_integer(row->repeats));
    kj_json_set_number(object, "duration_s", row->duration_s);
    kj_json_set_number(object, "power_w", row->power.watts);
    kj_json_set_number(object, "power_low_w", row->power.low_w);
    kj_json_set_number(object, "power_high_w", row->power.high_w);
    kj_json_set_number(object, "idle_w", row->power.idle_w);
    kj_json_set_number(object, "launch_s", row->launch_s);
    kj_json_set_energy(object, energy);
    kj_json_set_number(object, "clock_hz", row->clock_hz);
    kj_json_set_number(object, "own_launch_s", row->own_launch_s);
    kj_json_set_number(object, "own_clock_hz", row->own_clock_hz);
    kj_json_set_number(object, "rewind_share", row->rewind_share);
    json_object_set_new(object, "least_energy", json_boolean(row->least_energy));
}

static void add_sweep(json_t *object, const struct kj_result *result,
                      const struct kj_unit_sweep *sweep)
{
    add_subject(object, result, &result->replays->rows[sweep->first]);
    kj_json_set_number(object, "idle_w", sweep->idle_w);
    kj_json_set_number(object, "fixed_w", sweep->fixed_w);
    kj_json_set_number(object, "fixed_low_w", sweep->fixed_w - sweep->fixed_margin_w);
    kj_json_set_number(object, "fixed_high_w", sweep->fixed_w + sweep->fixed_margin_w);
    kj_json_set_number(object, "unit_w", sweep->unit_w);
    kj_json_set_number(object, "unit_low_w", sweep->unit_w - sweep->unit_margin_w);
    kj_json_set_number(object, "unit_high_w", sweep->unit_w + sweep->unit_margin_w);
    json_object_set_new(object, "includes_memory", json_true());
    kj_json_set_number(object, "scaling", sweep->scaling);
}

void kj_json_add_replays(json_t *root, const struct kj_result *result)
{
    const struct kj_replays *replays = result->replays;
    json_t *rows = kj_json_add_array(root, "replays");
    json_t *sweeps = kj_json_add_array(root, "compute_units");
    for (size_t i = 0; replays && i < replays->count; i++)
        add_replay(kj_json_append_object(rows), result, &replays->rows[i]);
    for (size_t i = 0; replays && i < replays->sweep_count; i++)
        add_sweep(kj_json_append_object(sweeps), result, &replays->sweeps[i]);
}
