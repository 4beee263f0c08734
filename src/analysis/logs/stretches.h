/* Short stretches from all over a log, each of which says how well the kernels explain it when it
 * is shifted in time. Their number and size are bounded, and so is the cost of asking. */
#pragma once

#include "analysis/logs/shape.h"

enum { KJ_MOST_STRETCHES = 48, KJ_MOST_CELLS = 64 };

struct kj_stretch {
    /* A cell is the mean of one or more readings. */
    double time_s[KJ_MOST_CELLS], watts[KJ_MOST_CELLS];
    size_t cell_count;
    double cell_s;  /* the time that each is a mean over; 0 for single instants */
    double squares; /* of the watts, which are about their mean */

    double launches_per_s;
    struct kj_grid grid;
    double *busy; /* for each edge of the grid, how long each row of kernels has run */
};

struct kj_stretches {
    struct kj_stretch items[KJ_MOST_STRETCHES];
    size_t count;
};

/* For shifts and windows that reach up to `reach_s` either way. */
struct kj_stretches *kj_take_stretches(const struct kj_shape *log, const struct kj_shape *kernels,
                                       double reach_s);
void kj_free_stretches(struct kj_stretches *stretches);

/* A log time t is t + offset_s + drift * (t - pivot_s) for the kernels, and the sensor averages
 * over a window around that. */
struct kj_timing {
    double pivot_s, offset_s, drift, window_s;
};

/* The negative log likelihood, against that of no kernel explaining anything: at most 0. */
double kj_stretch_misfit(const struct kj_stretch *stretch, struct kj_timing timing);
