#include "analysis/logs/placement.h"

#include <math.h>
#include <stdlib.h>

static const double ZONE_STEP_S = 900;
enum { MOST_ZONE_STEPS = 26 * 4 };
/* No model of the load fits better than this, so smaller differences prove nothing. */
static const double LEAST_MISFIT = 0.02;

struct evidence {
    const struct kj_shape *log, *reference;
    struct kj_correlation correlation;
    double lag_s, lead_s; /* a log may be this late, or this early, on the same clock */
    double width_s;       /* offsets this close are one match */
    struct kj_peak best, rival;
    bool matches, unique;
};

double kj_shared_time(const struct kj_shape *log, const struct kj_shape *reference, double offset_s)
{
    double shared_s = fmin(log->extent.to_s + offset_s, reference->extent.to_s) -
                      fmax(log->extent.from_s + offset_s, reference->extent.from_s);
    double shorter_s = fmin(kj_shape_length(log), kj_shape_length(reference));
    return shared_s < 0 ? 0 : shorter_s > 0 ? shared_s / shorter_s : 1;
}

static double misfit_of(struct kj_peak peak)
{
    return 1 - peak.value * peak.value + LEAST_MISFIT;
}

static struct kj_peak peak_near(const struct evidence *evidence, double offset_s)
{
    return kj_highest_peak(&evidence->correlation, offset_s - evidence->lag_s,
                           offset_s + evidence->lead_s);
}

static bool is_near(const struct evidence *evidence, double offset_s, double stamped_s)
{
    return offset_s >= stamped_s - evidence->lag_s && offset_s <= stamped_s + evidence->lead_s;
}

/* A device draws nothing ahead of its kernels, but its host may. */
static bool may_lead(const struct kj_shape *log, const struct kj_shape *reference)
{
    enum kj_scope scope = log->series->info.scope;
    return reference->series ||
           (scope != KJ_SCOPE_UNKNOWN && scope != KJ_SCOPE_GPU && scope != KJ_SCOPE_BOARD);
}

static struct evidence gather(const struct kj_shape *log, const struct kj_shape *reference)
{
    struct evidence evidence = {.log = log, .reference = reference};
    struct kj_correlation *correlation = &evidence.correlation;
    kj_correlate(log, reference, correlation);
    evidence.lag_s =
        KJ_LONGEST_LAG_S + fmax(log->spacing_s + reference->spacing_s, correlation->offsets.bin_s);
    evidence.lead_s = may_lead(log, reference)
                          ? evidence.lag_s
                          : evidence.lag_s - KJ_LONGEST_LAG_S + log->spacing_s + 0.1;
    evidence.width_s = fmax(evidence.lag_s, correlation->overlap_s / 50);
    struct kj_peak best = evidence.best = kj_highest_peak(correlation, -INFINITY, INFINITY);
    if (isnan(best.offset_s))
        return evidence;
    struct kj_peak earlier =
        kj_highest_peak(correlation, -INFINITY, best.offset_s - evidence.width_s);
    struct kj_peak later = kj_highest_peak(correlation, best.offset_s + evidence.width_s, INFINITY);
    evidence.rival = earlier.value > later.value ? earlier : later;
    /* Likelihood ratios, over the number of readings that differ independently. */
    double readings = correlation->overlap_s / fmax(2 * correlation->offsets.bin_s, log->spacing_s);
    evidence.matches = best.value > 0.4 && -readings * log1p(misfit_of(best) - 1) > 12;
    evidence.unique =
        log1p(misfit_of(evidence.rival) / misfit_of(best) - 1) > fmax(0.05, 8 / readings);
    return evidence;
}

/* The whole number of quarter hours at which the shape matches about as well as anywhere. */
static struct kj_peak best_time_zone(const struct evidence *evidence)
{
    struct kj_peak best = {NAN, 0}, second = best;
    for (int step = -MOST_ZONE_STEPS; step <= MOST_ZONE_STEPS; step++) {
        struct kj_peak peak = {step * ZONE_STEP_S, peak_near(evidence, step * ZONE_STEP_S).value};
        if (peak.value > best.value) {
            second = best;
            best = peak;
        } else if (peak.value > second.value) {
            second = peak;
        }
    }
    bool clear = best.value > 0.3 && misfit_of(best) < 1.5 * misfit_of(evidence->best) &&
                 misfit_of(second) > 1.05 * misfit_of(best);
    return clear ? best : (struct kj_peak){NAN, 0};
}

static struct kj_placement placed(const struct evidence *evidence, int how, double offset_s)
{
    return (struct kj_placement){how, offset_s, peak_near(evidence, offset_s).value, NAN, NAN};
}

static struct kj_close_match match_best(const struct evidence *evidence)
{
    double reach_s = fmin(evidence->width_s, evidence->correlation.overlap_s / 4);
    struct kj_close_match match =
        kj_match_closely(evidence->log, evidence->reference, evidence->best.offset_s, reach_s);
    if (reach_s > 2 * evidence->lag_s) /* once more, in finer steps */
        match =
            kj_match_closely(evidence->log, evidence->reference, match.offset_s, evidence->lag_s);
    return match;
}

/* Two short runs hardly ever lie whole hours apart by chance, so beside kernels the stamps alone
 * are enough. Two logs may well be of two runs, and so must also be alike. */
static double evident_time_zone(const struct evidence *evidence)
{
    const struct kj_shape *log = evidence->log, *reference = evidence->reference;
    double apart_s = (reference->extent.from_s + reference->extent.to_s - log->extent.from_s -
                      log->extent.to_s) /
                     2;
    double zone_s = 2 * ZONE_STEP_S * round(apart_s / (2 * ZONE_STEP_S));
    bool evident = fabs(zone_s) <= MOST_ZONE_STEPS * ZONE_STEP_S &&
                   kj_shared_time(log, reference, zone_s) > 0.9 &&
                   fabs(kj_shape_length(log) - kj_shape_length(reference)) < ZONE_STEP_S / 10;
    return evident && (!reference->series || peak_near(evidence, zone_s).value > 0.3) ? zone_s
                                                                                      : NAN;
}

static struct kj_close_match match_as_stamped(const struct evidence *evidence, double stamped_s)
{
    double reach_s = (evidence->lag_s + evidence->lead_s) / 2;
    return kj_match_closely(evidence->log, evidence->reference,
                            stamped_s + evidence->lead_s - reach_s, reach_s);
}

/* The correlation takes all kernels to draw alike, so a few long ones of different power can hide
 * an offset from it. One at which their own levels explain the log almost wholly is the true one.
 */
static struct kj_placement check_levels(const struct evidence *evidence,
                                        struct kj_placement stamped)
{
    const struct kj_shape *log = evidence->log, *kernels = evidence->reference;
    if (kernels->series || !(evidence->lag_s > 0))
        return stamped;
    double here = match_as_stamped(evidence, stamped.offset_s).misfit;
    if (here < 2 * LEAST_MISFIT)
        return stamped;
    struct kj_close_match there =
        kj_match_closely(log, kernels, stamped.offset_s, kj_shape_length(kernels) / 2);
    there = kj_match_closely(log, kernels, there.offset_s, evidence->lag_s);
    bool proven = there.misfit < LEAST_MISFIT && there.misfit < here / 4 &&
                  kj_shared_time(log, kernels, there.offset_s) > 0.95;
    return proven && !is_near(evidence, there.offset_s, stamped.offset_s)
               ? placed(evidence, KJ_BY_SHAPE, there.offset_s)
               : stamped;
}

/* The stamps put the log beside the reference, so only a far better match overrules them. One
 * burst elsewhere is no such match: it may be another program's. */
static struct kj_placement check_stamps(const struct evidence *evidence, double stamped_s,
                                        double zone_s)
{
    struct kj_placement stamped =
        placed(evidence, stamped_s != 0 ? KJ_BY_TIME_ZONE : KJ_AS_STAMPED, stamped_s);
    if (!evidence->matches || is_near(evidence, evidence->best.offset_s, stamped_s) ||
        misfit_of(evidence->best) > 0.95 * misfit_of(peak_near(evidence, stamped_s)))
        return check_levels(evidence, stamped);
    struct kj_close_match here = match_as_stamped(evidence, stamped_s);
    struct kj_close_match there = match_best(evidence);
    double ratio = (there.misfit + LEAST_MISFIT) / (here.misfit + LEAST_MISFIT);
    if (ratio > (there.edges > 20 ? 0.7 : 0.5) || is_near(evidence, there.offset_s, stamped_s))
        return check_levels(evidence, stamped);
    if (zone_s != stamped_s && fabs(zone_s - there.offset_s) <= evidence->width_s)
        return placed(evidence, KJ_BY_TIME_ZONE, zone_s);
    bool same_burst = fabs(there.offset_s - stamped_s) < kj_shape_length(evidence->reference) / 2 &&
                      there.misfit < 0.05;
    if (evidence->unique && (there.edges > 4 || same_burst))
        return placed(evidence, KJ_BY_SHAPE, there.offset_s);
    stamped.suggested_s = there.offset_s;
    return check_levels(evidence, stamped);
}

static struct kj_placement decide(const struct evidence *evidence, enum kj_clock_relation relation)
{
    double zone_s = relation == KJ_CLOCKS_WALL ? best_time_zone(evidence).offset_s : NAN;
    if (relation != KJ_CLOCKS_UNRELATED &&
        kj_shared_time(evidence->log, evidence->reference, 0) > 0)
        return check_stamps(evidence, 0, zone_s);
    if (relation == KJ_CLOCKS_WALL && isnan(zone_s))
        zone_s = evident_time_zone(evidence);
    if (fabs(zone_s) > 0)
        return check_stamps(evidence, zone_s, zone_s);
    if (evidence->matches && evidence->unique)
        return placed(evidence, KJ_BY_SHAPE, match_best(evidence).offset_s);
    return (struct kj_placement){KJ_UNPLACED, 0, 0,
                                 evidence->matches ? evidence->best.offset_s : NAN,
                                 evidence->matches ? evidence->rival.offset_s : NAN};
}

struct kj_placement kj_place_log(const struct kj_shape *log, const struct kj_shape *reference,
                                 enum kj_clock_relation relation)
{
    struct evidence evidence = {.log = log, .reference = reference};
    if (kj_shape_length(log) > 0 && kj_shape_length(reference) > 0)
        evidence = gather(log, reference);
    else
        evidence.correlation.offsets.bin_s = 1;
    struct kj_placement placement = decide(&evidence, relation);
    free(evidence.correlation.values);
    return placement;
}
