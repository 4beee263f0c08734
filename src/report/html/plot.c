#include "report/html/plot.h"

#include "os/memory.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 30 };

static void choose_unit(struct kj_axis *axis, const char *unit)
{
    double size = fmax(fabs(axis->low), fabs(axis->high));
    bool shrinks = !strcmp(unit, "s") || !strcmp(unit, "W");
    const char *prefix = "";
    axis->factor = 1;
    if (!strcmp(unit, "Hz")) {
        prefix = "M";
        axis->factor = 1e6;
    } else if (shrinks && size < 1) {
        prefix = size < 1e-3 ? "µ" : "m";
        axis->factor = size < 1e-3 ? 1e-6 : 1e-3;
    }
    snprintf(axis->unit, sizeof axis->unit, "%s%s", prefix, unit);
}

struct kj_axis kj_axis_over(double low, double high, int steps, const char *unit)
{
    if (!isfinite(high - low))
        low = high = 0;
    if (high - low <= 1e-6 * fabs(high)) {
        high = high ? high + 0.05 * fabs(high) : 1;
        low -= 0.05 * fabs(low);
    }
    double rough = (high - low) / steps, decade = pow(10, floor(log10(rough)));
    double digit = rough / decade;
    struct kj_axis axis = {.low = low,
                           .high = high,
                           .step = decade * (digit > 5   ? 10
                                             : digit > 2 ? 5
                                             : digit > 1 ? 2
                                                         : 1)};
    choose_unit(&axis, unit);
    return axis;
}

struct kj_axis kj_axis_around(double low, double high, int steps, const char *unit)
{
    struct kj_axis axis = kj_axis_over(low, high, steps, unit);
    axis.low = axis.step * floor(axis.low / axis.step + 1e-9);
    axis.high = axis.step * ceil(axis.high / axis.step - 1e-9);
    return axis;
}

static double share_of(const struct kj_axis *axis, double value)
{
    return fmax(0, fmin(1, (value - axis->low) / (axis->high - axis->low)));
}

double kj_plot_x(const struct kj_plot *plot, double x)
{
    return 100 * share_of(&plot->x, x);
}

double kj_plot_y(const struct kj_plot *plot, double y)
{
    return plot->height * (1 - share_of(&plot->y, y));
}

/* NAN past the last. */
static double tick(const struct kj_axis *axis, int index)
{
    double first = ceil((axis->low - axis->origin) / axis->step - 1e-9);
    double value = axis->origin + (first + index) * axis->step;
    return index < MOST_STEPS && value <= axis->high + 1e-9 * axis->step ? value : NAN;
}

static void put_label(FILE *out, const struct kj_axis *axis, double value, bool with_unit)
{
    int decimals = (int)fmax(0, ceil(-log10(axis->step / axis->factor) - 1e-9));
    double shown = round((value - axis->origin) / axis->step) * axis->step / axis->factor;
    fprintf(out, "%.*f%s%s</text>", decimals, shown + 0.0, with_unit ? " " : "",
            with_unit ? axis->unit : "");
}

void kj_plot_start(const struct kj_plot *plot, const char *description)
{
    FILE *out = plot->out;
    fprintf(out, "<svg class=plot height=%d role=img aria-label=\"%s\">", plot->height,
            description);
    for (int i = 0; !isnan(tick(&plot->x, i)); i++) {
        double x = kj_plot_x(plot, tick(&plot->x, i));
        fprintf(out, "<line class=grid x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>", x, x);
    }
    for (int i = 0; !isnan(tick(&plot->y, i)); i++) {
        double y = kj_plot_y(plot, tick(&plot->y, i));
        fprintf(out,
                "<line class=grid x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/>"
                "<text class=y x=\"-8\" y=\"%.1f\">",
                y, y, y + 4);
        put_label(out, &plot->y, tick(&plot->y, i), isnan(tick(&plot->y, i + 1)));
    }
}

void kj_plot_end(const struct kj_plot *plot)
{
    fputs("</svg>\n", plot->out);
}

void kj_plot_label_x(FILE *out, const struct kj_axis *x)
{
    fputs("<svg class=\"plot axis\" height=22 aria-hidden=true><line x2=\"100%\"/>", out);
    for (int i = 0; !isnan(tick(x, i)); i++) {
        double at = 100 * share_of(x, tick(x, i));
        fprintf(out, "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"4\"/><text x=\"%.2f%%\" y=\"17\">", at,
                at, at);
        put_label(out, x, tick(x, i), isnan(tick(x, i + 1)));
    }
    fputs("</svg>\n", out);
}

void kj_plot_start_paths(const struct kj_plot *plot, int width)
{
    fprintf(plot->out, "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=none>", width, plot->height);
}

void kj_plot_end_paths(const struct kj_plot *plot)
{
    fputs("</svg>", plot->out);
}

struct kj_curve *kj_curve_new(struct kj_time_range range)
{
    struct kj_curve *curve = KJ_NEW(struct kj_curve, 1);
    curve->range = range;
    curve->lowest = curve->highest = NAN;
    return curve;
}

static double bin_at(const struct kj_curve *curve, double time_s)
{
    return KJ_BINS * (time_s - curve->range.from_s) / (curve->range.to_s - curve->range.from_s);
}

static void add_to_bin(struct kj_curve *curve, struct kj_bin *bin, double value, double lowest,
                       double highest)
{
    bin->lowest = bin->count ? fmin(bin->lowest, lowest) : lowest;
    bin->highest = bin->count ? fmax(bin->highest, highest) : highest;
    bin->sum += value;
    bin->count++;
    curve->lowest = fmin(curve->lowest, lowest);
    curve->highest = fmax(curve->highest, highest);
}

void kj_curve_add(struct kj_curve *curve, double time_s, double value)
{
    double at = bin_at(curve, time_s);
    if (at >= 0 && at <= KJ_BINS && isfinite(value))
        add_to_bin(curve, &curve->bins[(int)fmin(at, KJ_BINS - 1)], value, value, value);
}

void kj_curve_break(struct kj_curve *curve, struct kj_time_range unknown)
{
    int first = (int)fmin(KJ_BINS, fmax(0, ceil(bin_at(curve, unknown.from_s))));
    for (int i = first; i < KJ_BINS && i + 1 <= bin_at(curve, unknown.to_s); i++)
        curve->bins[i].unknown = !curve->bins[i].count;
}

struct kj_curve *kj_curve_of_signal(const struct kj_signal *signal, struct kj_time_range range)
{
    struct kj_curve *curve = kj_curve_new(range);
    double width_s = (range.to_s - range.from_s) / KJ_BINS;
    for (int i = 0; i < KJ_BINS; i++) {
        double from_s = range.from_s + i * width_s;
        struct kj_signal_summary summary = kj_signal_over(signal, from_s, from_s + width_s);
        curve->bins[i].unknown = !isfinite(summary.mean);
        if (isfinite(summary.mean))
            add_to_bin(curve, &curve->bins[i], summary.mean, summary.lowest, summary.highest);
    }
    return curve;
}

enum edge { MEAN, LOWEST, HIGHEST };

static double value_of(const struct kj_bin *bin, enum edge edge)
{
    return edge == MEAN ? bin->sum / bin->count : edge == LOWEST ? bin->lowest : bin->highest;
}

/* The points from one bin to another, either way, without those inside a level stretch. */
static void put_points(const struct kj_plot *plot, const struct kj_bin *bins, int from, int to,
                       enum edge edge)
{
    int step = to < from ? -1 : 1;
    for (int i = from; i != to + step; i += step) {
        double value = value_of(&bins[i], edge);
        bool level = i != from && i != to && value_of(&bins[i - 1], edge) == value &&
                     value_of(&bins[i + 1], edge) == value;
        if (bins[i].count && !level)
            fprintf(plot->out, " %d.5 %.1f", i, kj_plot_y(plot, value));
    }
}

static void put_piece(const struct kj_plot *plot, const struct kj_bin *bins, int first, int last,
                      enum kj_stroke stroke)
{
    fputc('M', plot->out);
    put_points(plot, bins, first, last, stroke == KJ_BAND ? HIGHEST : MEAN);
    if (stroke == KJ_BAND)
        put_points(plot, bins, last, first, LOWEST);
    else if (stroke == KJ_AREA)
        fprintf(plot->out, "V%dH%d.5", plot->height, first);
    else
        fputs("h0", plot->out);
}

static void put_path(const struct kj_plot *plot, const struct kj_curve *curve, const char *class,
                     enum kj_stroke stroke)
{
    static const char *const names[] = {
        [KJ_LINE] = "line", [KJ_BAND] = "band", [KJ_AREA] = "area", [KJ_DOTS] = "dots"};
    fprintf(plot->out, "<path class=\"%s %s\" d=\"", names[stroke], class);
    for (int i = 0, first = -1, last = -1; i <= KJ_BINS; i++) {
        if (first >= 0 && (i == KJ_BINS || curve->bins[i].unknown || stroke == KJ_DOTS)) {
            put_piece(plot, curve->bins, first, last, stroke);
            first = -1;
        }
        if (i < KJ_BINS && curve->bins[i].count) {
            first = first < 0 ? i : first;
            last = i;
        }
    }
    fputs("\"/>", plot->out);
}

void kj_plot_curve(const struct kj_plot *plot, const struct kj_curve *curve, const char *class,
                   unsigned strokes)
{
    static const enum kj_stroke back_to_front[] = {KJ_AREA, KJ_BAND, KJ_LINE, KJ_DOTS};
    for (size_t i = 0; !isnan(curve->highest) && i < KJ_COUNT(back_to_front); i++)
        if (strokes & back_to_front[i])
            put_path(plot, curve, class, back_to_front[i]);
}
