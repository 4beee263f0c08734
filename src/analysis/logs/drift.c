/* Each stretch of the log matches the kernels best at some shift. Drift is the slope of the line
 * through those shifts, and counts only if the stretches agree that no constant shift will do. */
#include "analysis/logs/drift.h"

#include "analysis/fit/numbers.h"
#include "analysis/logs/stretches.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

static const double MOST_DRIFT = 5e-4, LEAST_DRIFT = 1e-6;
static const double LEAST_SHIFT_S = 1e-3; /* over the whole run */
static const double SHORTEST_RUN_S = 50;  /* in less, usual drift stays below 10 ms */
static const double LONGEST_WINDOW_S = 2, FINEST_STEP_S = 1e-4;
enum { FEWEST_STRETCHES = 12, MOST_STEPS = 1024, MOST_ROUNDS = 60 };

/* Some of the stretches, in order. */
struct part {
    const struct kj_stretch *stretches;
    size_t first, end;
};

/* Each stretch's misfit at evenly spaced shifts. */
struct scan {
    struct kj_timing centre;
    double step_s, length_s;
    int half; /* of the steps */
    double *misfits;
};

struct line {
    struct kj_timing timing;
    double misfit;
};

static struct scan scan_shifts(struct part all, struct kj_timing centre, double length_s,
                               double reach_s)
{
    struct scan scan = {centre, centre.window_s / 2, length_s, 0, NULL};
    scan.half = (int)ceil(reach_s / scan.step_s);
    double *misfit = scan.misfits = KJ_NEW(double, all.end *(2 * (size_t)scan.half + 1));
    for (size_t i = 0; i < all.end; i++) {
        for (int step = -scan.half; step <= scan.half; step++) {
            struct kj_timing timing = centre;
            timing.offset_s += step * scan.step_s;
            *misfit++ = kj_stretch_misfit(&all.stretches[i], timing);
        }
    }
    return scan;
}

/* Of all lines with this drift, the best replaces `best` if it is better. */
static void try_drift(const struct scan *scan, struct part part, double drift, struct line *best)
{
    int steps = 2 * scan->half + 1;
    double *sums = KJ_NEW(double, (size_t)steps);
    for (size_t i = part.first; i < part.end; i++) {
        const struct kj_stretch *stretch = &part.stretches[i];
        double from_pivot_s = stretch->time_s[stretch->cell_count / 2] - scan->centre.pivot_s;
        int moved = (int)lround((drift - scan->centre.drift) * from_pivot_s / scan->step_s);
        const double *misfits = scan->misfits + i * (size_t)steps;
        for (int step = moved < 0 ? -moved : 0; step < steps - (moved > 0 ? moved : 0); step++)
            sums[step] += misfits[step + moved];
    }
    for (int step = 0; step < steps; step++)
        if (sums[step] < best->misfit)
            *best = (struct line){{scan->centre.pivot_s,
                                   scan->centre.offset_s + (step - scan->half) * scan->step_s,
                                   drift, scan->centre.window_s},
                                  sums[step]};
    free(sums);
}

static bool improves(struct part part, struct kj_timing timing, struct line *best)
{
    double misfit = 0;
    for (size_t i = part.first; i < part.end; i++)
        misfit += kj_stretch_misfit(&part.stretches[i], timing);
    if (!(misfit < best->misfit))
        return false;
    *best = (struct line){timing, misfit};
    return true;
}

/* Steps that halve whenever none of them helps. */
static struct line refine(const struct scan *scan, struct part part, struct kj_timing start,
                          bool drifting)
{
    struct line best = {start, INFINITY};
    improves(part, start, &best);
    double step_s = scan->step_s;
    for (int round = 0; round < MOST_ROUNDS && step_s > FINEST_STEP_S; round++) {
        bool better = false;
        for (int sign = -1; sign <= 1; sign += 2) {
            struct kj_timing shifted = best.timing;
            shifted.offset_s += sign * step_s;
            better |= improves(part, shifted, &best);
            struct kj_timing tilted = best.timing;
            tilted.drift += sign * 2 * step_s / scan->length_s;
            better |=
                drifting && fabs(tilted.drift) < 2 * MOST_DRIFT && improves(part, tilted, &best);
            struct kj_timing blurred = best.timing;
            blurred.window_s =
                kj_clamp(blurred.window_s + sign * 2 * step_s, FINEST_STEP_S, LONGEST_WINDOW_S);
            better |= improves(part, blurred, &best);
        }
        step_s /= better ? 1 : 2;
    }
    return best;
}

static struct line best_line(const struct scan *scan, struct part part, double drift,
                             double drift_reach)
{
    struct line best = {scan->centre, INFINITY};
    double step = scan->step_s / scan->length_s;
    try_drift(scan, part, drift, &best);
    for (int i = 1; i * step <= drift_reach; i++) {
        try_drift(scan, part, drift + i * step, &best);
        try_drift(scan, part, drift - i * step, &best);
    }
    return refine(scan, part, best.timing, drift_reach > 0);
}

/* In standard errors, how much better the line fits than the best constant shift. The scatter is
 * that of the stretches themselves, so no model of the noise is needed. */
static double evidence_for(const struct scan *scan, struct part part, struct kj_timing line)
{
    /* The scan may be too coarse to see a sharp match that the line has found. */
    struct kj_timing level = line;
    level.offset_s +=
        line.drift * (part.stretches[(part.first + part.end) / 2].time_s[0] - line.pivot_s);
    level.drift = 0;
    struct line steady = best_line(scan, part, 0, 0), near = refine(scan, part, level, false);
    steady = near.misfit < steady.misfit ? near : steady;
    double sum = 0, squares = 0;
    for (size_t i = part.first; i < part.end; i++) {
        double gain = kj_stretch_misfit(&part.stretches[i], steady.timing) -
                      kj_stretch_misfit(&part.stretches[i], line);
        sum += gain;
        squares += gain * gain;
    }
    return sum / sqrt(squares + (double)(part.end - part.first));
}

static double log_pace(struct part part)
{
    double sum = 0;
    for (size_t i = part.first; i < part.end; i++)
        sum += log(part.stretches[i].launches_per_s);
    return sum / (double)(part.end - part.first);
}

static bool is_proven(const struct scan *scan, struct part all, struct kj_timing line)
{
    struct part early = {all.stretches, 0, all.end / 2},
                late = {all.stretches, all.end / 2, all.end};
    double shift_s = fabs(line.drift) * scan->length_s;
    if (fabs(line.drift) < LEAST_DRIFT || shift_s < LEAST_SHIFT_S ||
        evidence_for(scan, all, line) < 3)
        return false;
    /* A sensor's lag seems to change when the pace of the load does, but by less than its window,
     * and not in both halves of the run. */
    bool same_pace = fabs(log_pace(early) - log_pace(late)) < 0.3;
    return shift_s > hypot(line.window_s, all.stretches->cell_s) / (same_pace ? 10 : 1) ||
           (evidence_for(scan, early, line) > 1 && evidence_for(scan, late, line) > 1);
}

double kj_find_drift(const struct kj_shape *log, const struct kj_shape *kernels)
{
    struct kj_time_range both = {fmax(log->extent.from_s, kernels->extent.from_s),
                                 fmin(log->extent.to_s, kernels->extent.to_s)};
    double length_s = both.to_s - both.from_s, reach_s = KJ_LONGEST_LAG_S + MOST_DRIFT * length_s;
    if (!(length_s > SHORTEST_RUN_S))
        return 0;
    struct kj_stretches *stretches = kj_take_stretches(log, kernels, reach_s + LONGEST_WINDOW_S);
    struct part all = {stretches->items, 0, stretches->count};
    struct scan best_scan = {0};
    struct line best = {.misfit = INFINITY};
    /* The sensor's window is not known, and a wide one calls for fewer steps. */
    double window_s = 4 * reach_s / MOST_STEPS;
    for (bool more = all.end >= FEWEST_STRETCHES; more; more = (window_s *= 4) < LONGEST_WINDOW_S) {
        window_s = fmax(window_s, all.stretches->cell_s / 3);
        struct kj_timing centre = {(both.from_s + both.to_s) / 2, 0, 0, window_s};
        struct scan scan = scan_shifts(all, centre, length_s, reach_s);
        struct line line = best_line(&scan, all, 0, MOST_DRIFT);
        if (line.misfit < best.misfit) {
            free(best_scan.misfits);
            best = line;
            best_scan = scan;
        } else {
            free(scan.misfits);
        }
    }
    bool proven = best_scan.misfits && is_proven(&best_scan, all, best.timing);
    free(best_scan.misfits);
    kj_free_stretches(stretches);
    return proven ? best.timing.drift : 0;
}
