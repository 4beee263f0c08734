/* Which panels go on the time axis. */
#include "os/memory.h"
#include "report/html/panels.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_POWER_PANELS = 32, CLOSE_UP_READINGS = 40 };

static struct kj_timeline timeline_over(const struct kj_page *page, struct kj_time_range range)
{
    double origin_s = page->result->window.from_s;
    struct kj_axis axis = kj_axis_over(range.from_s - origin_s, range.to_s - origin_s, 10, "s");
    axis.low += origin_s;
    axis.high += origin_s;
    axis.origin = origin_s;
    return (struct kj_timeline){.page = page, .range = range, .axis = axis};
}

struct drawn {
    bool *sensors;
    size_t count;
};

static void put_power_once(const struct kj_timeline *timeline, const struct kj_package *package,
                           uint32_t sensor, const struct kj_signal *own_limit, struct drawn *drawn)
{
    if (drawn->sensors[sensor] || drawn->count++ >= MOST_POWER_PANELS)
        return;
    drawn->sensors[sensor] = true;
    bool is_package = timeline->page->result->uses[sensor].info->scope == KJ_SCOPE_PACKAGE;
    kj_power_panel(timeline, sensor, is_package ? &package->limit : own_limit);
}

static void put_other_power(const struct kj_timeline *timeline, const struct kj_package *package,
                            struct drawn *drawn)
{
    const struct kj_page *page = timeline->page;
    for (uint32_t i = 0; i < page->result->sensor_count; i++) {
        bool belongs_to_chip = false;
        for (size_t j = 0; j < page->diagnosis->chip_count; j++)
            for (size_t k = 0; k < page->diagnosis->chips[j].sensor_count; k++)
                belongs_to_chip |= page->diagnosis->chips[j].sensors[k] == i;
        if (page->result->uses[i].verdict == KJ_COUNTED && !belongs_to_chip)
            put_power_once(timeline, package, i, NULL, drawn);
    }
}

static void put_chip(const struct kj_timeline *timeline, const struct kj_package *package,
                     const struct kj_chip_history *chip, bool with_others, struct drawn *drawn)
{
    for (size_t i = 0; i < chip->sensor_count; i++)
        put_power_once(timeline, package, chip->sensors[i],
                       chip->sensor_count == 1 ? &chip->signals[KJ_POWER_LIMIT] : NULL, drawn);
    if (with_others)
        put_other_power(timeline, package, drawn);
    kj_clock_panel(timeline, chip);
    const struct kj_signal *temperature = &chip->signals[KJ_TEMPERATURE];
    kj_temperature_panel(timeline, !temperature->count && chip->integrated ? &package->temperature
                                                                           : temperature);
    if (chip->device != KJ_NONE)
        kj_kernel_panel(timeline, chip->device);
}

static bool is_shown(const struct kj_result *result, const struct kj_chip_history *chip)
{
    return chip->device == KJ_NONE || result->devices[chip->device].used;
}

static void put_panels(const struct kj_timeline *timeline, size_t chips_shown)
{
    const struct kj_page *page = timeline->page;
    struct kj_package package = kj_package_of(page->result);
    struct drawn drawn = {KJ_NEW(bool, page->result->sensor_count), 0};
    if (chips_shown != 1)
        put_other_power(timeline, &package, &drawn);
    for (size_t i = 0, done = 0; i < page->diagnosis->chip_count; i++) {
        const struct kj_chip_history *chip = &page->diagnosis->chips[i];
        if (!is_shown(page->result, chip) || done >= KJ_MOST_DEVICES_DRAWN)
            continue;
        if (chips_shown > 1) {
            if (done || drawn.count)
                kj_plot_label_x(page->out, &timeline->axis);
            fputs("<h3>", page->out);
            kj_html_text(page->out, chip->name, KJ_NAME_COLUMNS);
            fputs("</h3>", page->out);
        }
        put_chip(timeline, &package, chip, chips_shown == 1, &drawn);
        done++;
    }
    kj_region_panel(timeline);
    kj_plot_label_x(page->out, &timeline->axis);
    if (chips_shown > KJ_MOST_DEVICES_DRAWN || drawn.count > MOST_POWER_PANELS)
        fputs("<p class=note>There are more devices or sensors than are drawn here; "
              "<code>--format trace</code> has them all.</p>",
              page->out);
    free(drawn.sensors);
    kj_package_free(&package);
}

void kj_html_timeline(const struct kj_page *page)
{
    const struct kj_result *result = page->result;
    size_t chips_shown = 0;
    for (size_t i = 0; i < page->diagnosis->chip_count; i++)
        chips_shown += is_shown(result, &page->diagnosis->chips[i]);
    bool is_empty = !chips_shown && isnan(result->energy_j) && !result->recording->region_count;
    if (is_empty || !(result->window.to_s > result->window.from_s))
        return;
    fputs("<section id=timeline><h2>The run</h2>\n", page->out);
    struct kj_timeline timeline = timeline_over(page, result->window);
    put_panels(&timeline, chips_shown);
    fputs("</section>\n", page->out);
}

/* The middle launch of the heaviest kernel, so that the stretch is a typical one. */
static double typical_time_s(const struct kj_result *result, uint32_t kernel)
{
    int64_t left = result->kernels[kernel].tally.launches / 2;
    for (size_t i = 0; i < result->recording->launch_count; i++) {
        const struct kj_launch *launch = &result->recording->launches[i];
        if (kj_is_selected(result, launch) &&
            result->sizes[result->size_of_kind[launch->kind]].kernel == kernel && left-- <= 0)
            return launch->start_s;
    }
    return NAN;
}

void kj_html_close_up(const struct kj_page *page)
{
    const struct kj_result *result = page->result;
    if (!result->kernel_count)
        return;
    uint32_t device = result->kernels[*result->ranking].device;
    if (!result->devices[device].sensor_count)
        return;
    uint32_t index = *result->devices[device].sensors;
    const struct kj_sensor_row *sensor = &result->sensors[index];
    if (!sensor->fitted || sensor->reading_count < 2 * CLOSE_UP_READINGS)
        return;
    double length_s =
        (sensor->readings[sensor->reading_count - 1].time_s - sensor->readings->time_s) *
        CLOSE_UP_READINGS / (double)sensor->reading_count;
    double from_s =
        fmax(result->window.from_s, typical_time_s(result, *result->ranking) - length_s / 2);
    struct kj_time_range range = {from_s, fmin(result->window.to_s, from_s + length_s)};
    if (!(range.from_s < range.to_s))
        return;
    fprintf(page->out,
            "<section id=close-up><h2>Measured against fitted power</h2><p class=note>A close-up "
            "of %s. The line is what the sensor would read if each kernel drew its fitted power. "
            "Over the whole run it misses the readings by %s (root mean square).</p>\n",
            kj_figure(range.to_s - range.from_s, "s").text,
            kj_figure(sensor->fit.residual_w, "W").text);
    struct kj_timeline timeline = timeline_over(page, range);
    timeline.is_close_up = true;
    kj_power_panel(&timeline, index, NULL);
    kj_kernel_panel(&timeline, device);
    kj_region_panel(&timeline);
    kj_plot_label_x(page->out, &timeline.axis);
    fputs("</section>\n", page->out);
}
