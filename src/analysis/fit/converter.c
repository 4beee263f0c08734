#include "analysis/fit/converter.h"

#include "analysis/fit/numbers.h"

#include <math.h>

/* How much of each cell of a cycle a snapshot sees, with its centre of weight at the cycle's start.
 * Both lengths are in cells. */
static void weigh_cells(double width, double smoothing, double share, double *weights)
{
    double from = share * smoothing - width / 2, to = from + width;
    double keep = smoothing / (smoothing + 1), carried = 0;
    for (int cell = 2 * KJ_WARP_CELLS; cell-- > -4 * KJ_WARP_CELLS;) {
        double seen = kj_clamp(to, cell, cell + 1) - kj_clamp(from, cell, cell + 1);
        carried = keep * carried + (1 - keep) * seen;
        weights[(cell + 4 * KJ_WARP_CELLS) % KJ_WARP_CELLS] += share * carried + (1 - share) * seen;
        if (cell < from && carried < 1e-9)
            break;
    }
}

void kj_warp_init(struct kj_warp *warp, const struct kj_converter *converter, double snapshot_s,
                  double smoothing_s, double smoothed_share)
{
    warp->converter = *converter;
    double cell_s = 1 / (converter->hz * KJ_WARP_CELLS), weights[KJ_WARP_CELLS] = {0}, total = 0;
    weigh_cells(fmax(snapshot_s / cell_s, 1), fmax(smoothing_s / cell_s, 0), smoothed_share,
                weights);
    for (size_t i = 0; i < KJ_WARP_CELLS; i++)
        total += weights[i];
    double shift_s = 0, mean_s = 0;
    for (size_t i = 0; i < KJ_WARP_CELLS; i++) {
        warp->cells[i] =
            (struct kj_warp_cell){shift_s, cell_s * (weights[i] * KJ_WARP_CELLS / total - 1)};
        mean_s += shift_s / KJ_WARP_CELLS;
        shift_s += warp->cells[i].rise_s;
    }
    for (size_t i = 0; i < KJ_WARP_CELLS; i++) /* on average the warp adds no delay */
        warp->cells[i].shift_s -= mean_s;
}

struct kj_warp_step kj_warp_step_at(const struct kj_warp *warp, double time_s)
{
    const struct kj_converter *converter = &warp->converter;
    double since_s = time_s - converter->start_s, steps = since_s / converter->step_s;
    double last = (double)converter->phase_count - 2, step = kj_clamp(floor(steps), 0, last);
    const double *phase = converter->phases + (size_t)step;
    double cycles = since_s * converter->hz + phase[0] + (phase[1] - phase[0]) * (steps - step);
    return (struct kj_warp_step){
        .from_s = time_s,
        .until_s = step < last ? converter->start_s + (step + 1) * converter->step_s : INFINITY,
        .first_cell = (cycles - floor(cycles)) * KJ_WARP_CELLS,
        .cells_per_s = (converter->hz + (phase[1] - phase[0]) / converter->step_s) * KJ_WARP_CELLS};
}

static double length_s(const struct kj_converter *converter)
{
    return converter->step_s * (double)(converter->phase_count - 1);
}

double kj_knot_weight(const struct kj_converter *converter, size_t knot, double time_s)
{
    double along = kj_clamp((time_s - converter->start_s) / length_s(converter), 0, 1);
    return kj_clamp(1 - fabs(along * (double)(converter->knot_count - 1) - (double)knot), 0, 1);
}

void kj_converter_correct(struct kj_converter *converter, const double *knots, double share)
{
    for (size_t i = 0; i < converter->phase_count; i++) {
        double time_s = converter->start_s + (double)i * converter->step_s;
        for (size_t knot = 0; knot < converter->knot_count; knot++)
            converter->phases[i] += share * knots[knot] * kj_knot_weight(converter, knot, time_s);
    }
}

double kj_converter_mean_hz(const struct kj_converter *converter)
{
    if (!converter->hz)
        return 0;
    double gained = converter->phases[converter->phase_count - 1] - converter->phases[0];
    return converter->hz + gained / length_s(converter);
}

void kj_converter_turn(struct kj_converter *converter, double cycles)
{
    for (size_t i = 0; i < converter->phase_count; i++)
        converter->phases[i] += cycles;
}

struct kj_converter kj_converter_copy(const struct kj_converter *converter)
{
    struct kj_converter copy = *converter;
    if (copy.phases)
        copy.phases = kj_copy_numbers(copy.phases, copy.phase_count);
    return copy;
}
