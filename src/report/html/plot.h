/* Charts in SVG. A chart is as wide as the page lets it be while its text keeps its size, so
 * places across it are in per cent and places down it are in pixels. */
#pragma once

#include "analysis/diagnosis/signal.h"

#include <stdio.h>

struct kj_axis {
    double low, high, step;
    double origin; /* is subtracted for the labels */
    double factor; /* the size of the labels' unit */
    char unit[8];
};

/* With round steps. The unit is "s", "W", "Hz" or any that takes no prefix. */
struct kj_axis kj_axis_over(double low, double high, int steps, const char *unit);
/* Widened to end on its steps. */
struct kj_axis kj_axis_around(double low, double high, int steps, const char *unit);

struct kj_plot {
    FILE *out;
    struct kj_axis x, y; /* without a step, an axis has no lines and no labels */
    int height;
};

double kj_plot_x(const struct kj_plot *plot, double x);
double kj_plot_y(const struct kj_plot *plot, double y);

/* Draws the grid and the labels of y. The description is for those who cannot see it. */
void kj_plot_start(const struct kj_plot *plot, const char *description);
void kj_plot_end(const struct kj_plot *plot);
void kj_plot_label_x(FILE *out, const struct kj_axis *x);

/* Between these two, x runs from 0 to `width`, as paths need. */
void kj_plot_start_paths(const struct kj_plot *plot, int width);
void kj_plot_end_paths(const struct kj_plot *plot);

/* A quantity over time, at a fixed resolution however many readings it has. */
enum { KJ_BINS = 900 };

struct kj_curve {
    struct kj_time_range range;
    struct kj_bin {
        double sum, count, lowest, highest;
        bool unknown; /* no line is drawn across it */
    } bins[KJ_BINS];
    double lowest, highest; /* NAN while it is empty */
};

/* Release each with free. */
struct kj_curve *kj_curve_new(struct kj_time_range range);
struct kj_curve *kj_curve_of_signal(const struct kj_signal *signal, struct kj_time_range range);

void kj_curve_add(struct kj_curve *curve, double time_s, double value);
void kj_curve_break(struct kj_curve *curve, struct kj_time_range unknown);

enum kj_stroke {
    KJ_LINE = 1, /* through the means */
    KJ_BAND = 2, /* from the lowest to the highest value */
    KJ_AREA = 4, /* below the means */
    KJ_DOTS = 8,
};

void kj_plot_curve(const struct kj_plot *plot, const struct kj_curve *curve, const char *class,
                   unsigned strokes);
