/* A converter that sees the power only in short snapshots. To it, time stands still between them
 * and races during each, so it is modelled as a warp of time ahead of the smooth response. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

struct kj_converter {
    double hz; /* 0 where the power is seen all the time */
    /* Snapshots are centred where hz * (time - start_s) + phase is whole. The phase is given every
     * step_s, at least twice. */
    double start_s, step_s;
    double *phases;
    size_t phase_count;
    size_t knot_count; /* how many corrections to the phase a fit may make, evenly spread */
};

enum { KJ_WARP_CELLS = 256 };

struct kj_warp {
    struct kj_converter converter;
    struct kj_warp_cell {
        double shift_s, rise_s; /* at the cell's start, and across it */
    } cells[KJ_WARP_CELLS];
};

#define KJ_NO_WARP_STEP ((struct kj_warp_step){.until_s = -INFINITY})

/* Within one step of the phase, cells pass at a steady rate. */
struct kj_warp_step {
    double from_s, until_s, first_cell, cells_per_s;
};

/* The supply passes a share of each step in power through a short lag, which lets a snapshot see a
 * little into the past. */
void kj_warp_init(struct kj_warp *warp, const struct kj_converter *converter, double snapshot_s,
                  double smoothing_s, double smoothed_share);

struct kj_warp_step kj_warp_step_at(const struct kj_warp *warp, double time_s);

/* For times in rising order. Also gives how fast the warped time runs there. */
static inline double kj_warp_time(const struct kj_warp *warp, struct kj_warp_step *step,
                                  double time_s, double *pace)
{
    if (time_s >= step->until_s)
        *step = kj_warp_step_at(warp, time_s);
    double at = step->first_cell + (time_s - step->from_s) * step->cells_per_s;
    int64_t whole = (int64_t)at;
    struct kj_warp_cell cell = warp->cells[whole & (KJ_WARP_CELLS - 1)];
    *pace = 1 + cell.rise_s * step->cells_per_s;
    return time_s + cell.shift_s + cell.rise_s * (at - (double)whole);
}

/* Release its phases with free. */
struct kj_converter kj_converter_copy(const struct kj_converter *converter);

/* How much of a knot's correction applies at a time. */
double kj_knot_weight(const struct kj_converter *converter, size_t knot, double time_s);
void kj_converter_correct(struct kj_converter *converter, const double *knots, double share);
void kj_converter_turn(struct kj_converter *converter, double cycles);
double kj_converter_mean_hz(const struct kj_converter *converter);
