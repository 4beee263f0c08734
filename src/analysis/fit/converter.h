/* A converter that sees the power only in short snapshots. To it, time stands still between them
 * and races during each, so it is modelled as a warp of time ahead of the smooth response. */
#pragma once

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
    double steps_per_s;
    double shift_s[KJ_WARP_CELLS + 1];
};

/* The supply passes a share of each step in power through a short lag, which lets a snapshot see a
 * little into the past. */
void kj_warp_init(struct kj_warp *warp, const struct kj_converter *converter, double snapshot_s,
                  double smoothing_s, double smoothed_share);

/* Also gives how fast the warped time runs there. */
static inline double kj_warp_time(const struct kj_warp *warp, double time_s, double *pace)
{
    const struct kj_converter *converter = &warp->converter;
    double since_s = time_s - converter->start_s, steps = since_s * warp->steps_per_s;
    double last = (double)converter->phase_count - 1.000001;
    steps = steps > 0 ? (steps < last ? steps : last) : 0;
    const double *phase = converter->phases + (ptrdiff_t)steps;
    double cycles = since_s * converter->hz + phase[0] +
                    (phase[1] - phase[0]) * (steps - (double)(ptrdiff_t)steps);
    double cells = (cycles + 0x1p24) * KJ_WARP_CELLS; /* positive, so that the cast rounds down */
    int64_t cell = (int64_t)cells;
    const double *shift_s = warp->shift_s + (cell & (KJ_WARP_CELLS - 1));
    *pace = 1 + (shift_s[1] - shift_s[0]) * converter->hz * KJ_WARP_CELLS;
    return time_s + shift_s[0] + (shift_s[1] - shift_s[0]) * (cells - (double)cell);
}

/* How much of a knot's correction applies at a time. */
double kj_knot_weight(const struct kj_converter *converter, size_t knot, double time_s);
void kj_converter_correct(struct kj_converter *converter, const double *knots, double share);
double kj_converter_mean_hz(const struct kj_converter *converter);
