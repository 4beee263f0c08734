#include "report/html/panels.h"

#include <math.h>
#include <stdlib.h>

void kj_start_title(FILE *out, const char *title, const char *detail)
{
    fprintf(out, "<div class=panel><p class=title><b>%s</b><span class=detail>", title);
    kj_html_text(out, detail, KJ_NAME_COLUMNS);
    fputs("</span>", out);
}

void kj_end_title(FILE *out)
{
    fputs("</p>", out);
}

static void end_panel(const struct kj_plot *plot)
{
    kj_plot_end_paths(plot);
    kj_plot_end(plot);
    fputs("</div>\n", plot->out);
}

static void put_key(FILE *out, const struct kj_curve *curve, const char *class, const char *name)
{
    if (!isnan(curve->highest))
        fprintf(out, "<span class=\"key %s\">%s</span>", class, name);
}

static void add_readings(struct kj_curve *measured, struct kj_curve *fitted,
                         const struct kj_sensor_row *sensor)
{
    size_t count = sensor->reading_count;
    struct kj_power_reading *own =
        sensor->fitted ? NULL : kj_power_readings(&sensor->ledger, &sensor->series->info, &count);
    const struct kj_power_reading *readings = sensor->fitted ? sensor->readings : own;
    for (size_t i = 0; i < count; i++) {
        double time_s = readings[i].time_s - readings[i].span_s / 2;
        kj_curve_add(measured, time_s, readings[i].watts);
        if (sensor->fitted)
            kj_curve_add(fitted, time_s, sensor->fit.predicted_w[i]);
    }
    for (size_t i = 0; i < sensor->unknown.count; i++) {
        kj_curve_break(measured, sensor->unknown.items[i]);
        kj_curve_break(fitted, sensor->unknown.items[i]);
    }
    free(own);
}

void kj_power_panel(const struct kj_timeline *timeline, uint32_t index,
                    const struct kj_signal *limit_signal)
{
    FILE *out = timeline->page->out;
    const struct kj_sensor_row *sensor = &timeline->page->result->sensors[index];
    struct kj_curve *measured = kj_curve_new(timeline->range);
    struct kj_curve *fitted = kj_curve_new(timeline->range);
    struct kj_curve *limit =
        kj_curve_of_signal(limit_signal ? limit_signal : &(struct kj_signal){0}, timeline->range);
    add_readings(measured, fitted, sensor);
    /* A far limit would flatten the readings. */
    if (!(limit->highest < 1.6 * measured->highest))
        limit->highest = NAN;
    kj_start_title(out, "Power", sensor->series->info.name);
    put_key(out, measured, timeline->is_close_up ? "measured dot" : "measured", "measured");
    put_key(out, fitted, "fitted", "fitted");
    put_key(out, limit, "limit", "limit");
    kj_end_title(out);
    double highest_w = fmax(fmax(measured->highest, fitted->highest), limit->highest);
    struct kj_plot plot = {
        out, timeline->axis,
        kj_axis_around(timeline->is_close_up ? fmin(measured->lowest, fitted->lowest) : 0,
                       highest_w, 5, "W"),
        sensor->fitted || !timeline->page->result->kernel_count ? 150 : 80};
    kj_plot_start(&plot, "Power over time");
    kj_plot_start_paths(&plot, KJ_BINS);
    kj_plot_curve(&plot, limit, "limit", KJ_LINE);
    if (!timeline->is_close_up)
        kj_plot_curve(&plot, measured, "measured", KJ_AREA | KJ_BAND | KJ_LINE);
    kj_plot_curve(&plot, fitted, "fitted", KJ_LINE);
    if (timeline->is_close_up)
        kj_plot_curve(&plot, measured, "measured", KJ_DOTS);
    end_panel(&plot);
    free(measured);
    free(fitted);
    free(limit);
}

static void shade_throttling(const struct kj_plot *plot, const struct kj_curve *throttle)
{
    fputs("<path class=throttled d=\"", plot->out);
    for (int first = 0, end = 0; first < KJ_BINS; first = ++end) {
        while (end < KJ_BINS && throttle->bins[end].highest > 0)
            end++;
        if (end > first)
            fprintf(plot->out, "M%d 0H%dV%dH%d", first, end, plot->height, first);
    }
    fputs("\"/>", plot->out);
}

void kj_clock_panel(const struct kj_timeline *timeline, const struct kj_chip_history *chip)
{
    FILE *out = timeline->page->out;
    struct kj_curve *granted = kj_curve_of_signal(&chip->signals[KJ_CLOCK], timeline->range);
    struct kj_curve *asked =
        kj_curve_of_signal(&chip->signals[KJ_CLOCK_REQUESTED], timeline->range);
    struct kj_curve *top = kj_curve_of_signal(&chip->signals[KJ_CLOCK_MAXIMUM], timeline->range);
    struct kj_curve *throttle = kj_curve_of_signal(&chip->signals[KJ_THROTTLE], timeline->range);
    bool throttled = false;
    for (int i = 0; i < KJ_BINS; i++) {
        if (!(granted->bins[i].lowest < 0.99 * chip->top_hz))
            throttle->bins[i].highest = 0;
        throttled |= throttle->bins[i].highest > 0;
    }
    if (!isnan(granted->highest)) {
        kj_start_title(out, "Clock", "");
        put_key(out, granted, "clock", "granted");
        put_key(out, asked, "asked", "requested");
        put_key(out, top, "limit", "maximum");
        if (throttled)
            put_key(out, throttle, "throttled", "throttled");
        kj_end_title(out);
        double highest_hz = fmax(fmax(granted->highest, asked->highest), top->highest);
        double lowest_hz = fmin(fmin(granted->lowest, asked->lowest), 0.92 * highest_hz);
        struct kj_plot plot = {out, timeline->axis, kj_axis_around(lowest_hz, highest_hz, 3, "Hz"),
                               72};
        kj_plot_start(&plot, "Clock over time");
        kj_plot_start_paths(&plot, KJ_BINS);
        shade_throttling(&plot, throttle);
        kj_plot_curve(&plot, top, "limit", KJ_LINE);
        kj_plot_curve(&plot, asked, "asked", KJ_LINE);
        kj_plot_curve(&plot, granted, "clock", KJ_BAND | KJ_LINE);
        end_panel(&plot);
    }
    free(granted);
    free(asked);
    free(top);
    free(throttle);
}

void kj_temperature_panel(const struct kj_timeline *timeline, const struct kj_signal *temperature)
{
    FILE *out = timeline->page->out;
    struct kj_curve *curve = kj_curve_of_signal(temperature, timeline->range);
    if (!isnan(curve->highest)) {
        kj_start_title(out, "Temperature", "");
        kj_end_title(out);
        struct kj_plot plot = {
            out, timeline->axis,
            kj_axis_around(curve->lowest, fmax(curve->highest, curve->lowest + 6), 2, "°C"), 48};
        kj_plot_start(&plot, "Temperature over time");
        kj_plot_start_paths(&plot, KJ_BINS);
        kj_plot_curve(&plot, curve, "heat", KJ_BAND | KJ_LINE);
        end_panel(&plot);
    }
    free(curve);
}
