/* Launch times are exact and a load's steps are not. Where the two move together, a regression
 * takes every error of the load as proof that it draws nothing, and bills its power to the kernels.
 * So the load is rebuilt from a part that follows the launches exactly, and from those departures
 * from that which are too large to be errors. Only they can tell its power from the kernels'. */
#include "analysis/fit/covariate.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_DEPARTURE 0.25 /* of the part that follows the launches */
#define TICK_S 0.01          /* in which systems count busy time */

struct step {
    double from_s, to_s;
    double load, busy; /* means over it */
    double rest;       /* the load that does not follow the launches */
};

struct steps {
    struct step *all;
    size_t count;
    double period_s; /* of the readings; a load that holds still leaves longer steps */
    double peak;
};

static double length_s(const struct step *step)
{
    return step->to_s - step->from_s;
}

static double period_of(const struct kj_covariate *covariate)
{
    double *lengths_s = KJ_NEW(double, covariate->step_count);
    size_t count = 0;
    for (size_t i = 1; i < covariate->step_count; i++)
        lengths_s[count++] = covariate->steps[i].time_s - covariate->steps[i - 1].time_s;
    double period_s = kj_quantile(lengths_s, count, 0.25);
    free(lengths_s);
    return period_s;
}

/* One tick in a very short step looks like a huge load, so such a step joins the one before. */
static struct steps read_steps(const struct kj_covariate *covariate)
{
    struct steps steps = {KJ_NEW(struct step, covariate->step_count), 0, period_of(covariate), 0};
    struct step *last = NULL;
    for (size_t i = 1; i < covariate->step_count; i++) {
        struct step step = {covariate->steps[i - 1].time_s, covariate->steps[i].time_s,
                            covariate->steps[i].value, 0, 0};
        if (!isfinite(step.load) || !(step.to_s > step.from_s))
            continue;
        if (last && last->to_s == step.from_s &&
            fmin(length_s(last), length_s(&step)) < steps.period_s / 2) {
            last->load += (step.load - last->load) * length_s(&step) / (step.to_s - last->from_s);
            last->to_s = step.to_s;
        } else {
            last = &steps.all[steps.count++];
            *last = step;
        }
    }
    for (size_t i = 0; i < steps.count; i++)
        steps.peak = fmax(steps.peak, fabs(steps.all[i].load));
    return steps;
}

static double busy_with(long running, double stacking)
{
    return running ? 1 + stacking * (double)(running - 1) : 0;
}

static void note_launches(struct steps *steps, const struct kj_edges *launches, double stacking)
{
    size_t next = 0;
    long running = 0;
    for (size_t i = 0; i < steps->count; i++) {
        struct step *step = &steps->all[i];
        double now_s = step->from_s, busy_s = 0;
        for (; next < launches->count && launches->times[next] < step->to_s; next++) {
            double time_s = fmax(now_s, launches->times[next]);
            busy_s += busy_with(running, stacking) * (time_s - now_s);
            now_s = time_s;
            running += launches->codes[next] & 1 ? -1 : 1;
        }
        step->busy =
            (busy_s + busy_with(running, stacking) * (step->to_s - now_s)) / length_s(step);
    }
}

struct rise {
    double following; /* how far the load rises when launches start */
    double explained; /* the part of its squared changes that this accounts for */
};

static struct rise quick_rise(const struct steps *steps)
{
    double products = 0, squares = 0.1;
    for (size_t i = 2; i < steps->count; i++) {
        const struct step *now = &steps->all[i], *before = now - 2;
        products += (now->load - before->load) * (now->busy - before->busy);
        squares += kj_square(now->busy - before->busy);
    }
    double following = kj_clamp(products / squares, 0, steps->peak);
    return (struct rise){following, following * products};
}

/* One thread may wait for all queues, or one for each. */
static double best_stacking(struct steps *steps, const struct kj_edges *launches)
{
    static const double choices[] = {0, 0.5, 1};
    double best = 0, most = 0;
    for (size_t i = 0; i < KJ_COUNT(choices); i++) {
        note_launches(steps, launches, choices[i]);
        double explained = quick_rise(steps).explained;
        best = explained > most ? choices[i] : best;
        most = fmax(most, explained);
    }
    return best;
}

/* How far the running sum of the rest strays by error alone. Where ticks nearly divide the period,
 * few steps show an error, and yet it is as large as a tick. */
static double tolerance_of(const struct steps *steps, double following)
{
    double *jumps = KJ_NEW(double, steps->count);
    for (size_t i = 1; i < steps->count; i++)
        jumps[i] = fabs(steps->all[i].rest - steps->all[i - 1].rest) * length_s(&steps->all[i]);
    double tolerance = 0.75 * kj_quantile(jumps, steps->count, 0.8);
    free(jumps);
    double tick = following * fmin(TICK_S, steps->period_s / 2);
    return fmax(tolerance, fmax(0.05 * steps->peak * steps->period_s, tick));
}

/* Levels out the longest stretch from `first` whose running sum stays near a straight line, and
 * returns its end. */
static size_t level_out(struct steps *steps, size_t first, double tolerance)
{
    struct line {
        double slope, mean; /* the mean is that up to its end */
        size_t end;
    } lowest = {-INFINITY, 0, 0}, highest = {INFINITY, 0, 0}, taken = {0};
    double sum = 0, time_s = 0;
    for (size_t i = first; i < steps->count; i++) {
        sum += steps->all[i].rest * length_s(&steps->all[i]);
        time_s += length_s(&steps->all[i]);
        struct line low = {(sum - tolerance) / time_s, sum / time_s, i + 1};
        struct line high = {(sum + tolerance) / time_s, sum / time_s, i + 1};
        if (high.slope < lowest.slope ||
            low.slope > highest.slope) { /* it bent where the bound was set */
            taken = high.slope < lowest.slope ? lowest : highest;
            break;
        }
        lowest = low.slope >= lowest.slope ? low : lowest;
        highest = high.slope <= highest.slope ? high : highest;
        taken = low;
    }
    for (size_t i = first; i < taken.end; i++)
        steps->all[i].rest = taken.mean;
    return taken.end;
}

/* Sets each step's rest, and returns the area of the departures. */
static double keep_departures(struct steps *steps, double following)
{
    for (size_t i = 0; i < steps->count; i++)
        steps->all[i].rest = steps->all[i].load - following * steps->all[i].busy;
    double tolerance = tolerance_of(steps, following), *levels = KJ_NEW(double, steps->count);
    for (size_t first = 0; first < steps->count;)
        first = level_out(steps, first, tolerance);
    for (size_t i = 0; i < steps->count; i++)
        levels[i] = steps->all[i].rest;
    double usual = kj_quantile(levels, steps->count, 0.5);
    double squares[2] = {0}, area = 0;
    double least = LEAST_DEPARTURE * fmax(following, 0.2 * steps->peak);
    for (size_t first = 0, end; first < steps->count; first = end) {
        for (end = first + 1; end < steps->count && levels[end] == levels[first];)
            end++;
        double departure = levels[first] - usual,
               time_s = steps->all[end - 1].to_s - steps->all[first].from_s;
        bool real = fabs(departure) > least && fabs(departure) * time_s > 4 * tolerance;
        for (size_t i = first; i < end; i++)
            steps->all[i].rest = real ? departure : 0;
        squares[real] += departure * departure * time_s;
        area += fabs(departure) * time_s;
    }
    /* Beside enough that is real, errors do less harm than dropping what is small. */
    for (size_t i = 0; squares[true] > 3 * squares[false] && i < steps->count; i++)
        steps->all[i].rest = levels[i] - usual;
    free(levels);
    return area;
}

struct slope {
    double value, sd;
};

/* Puts all that the departures leave into a constant and the following part, and returns that. */
static struct slope absorb_remainder(struct steps *steps, double following)
{
    double time_s = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < steps->count; i++) {
        const struct step *step = &steps->all[i];
        double left = step->load - step->rest - following * step->busy, weight = length_s(step);
        time_s += weight;
        x += weight * step->busy;
        y += weight * left;
        xx += weight * step->busy * step->busy;
        xy += weight * step->busy * left;
        yy += weight * left * left;
    }
    /* Where launches hardly vary a step, the slope is held back, and might be anything. */
    double brake = 1e-3 * time_s, spread = xx - x * x / time_s + brake;
    double more = (xy - x * y / time_s) / spread;
    double left_over = fmax(0, yy - y * y / time_s - more * more * spread);
    double sd =
        hypot(sqrt(left_over / spread / (double)steps->count), steps->peak / 2 * brake / spread);
    for (size_t i = 0; i < steps->count; i++)
        steps->all[i].rest += (y - more * x) / time_s;
    return (struct slope){following + more, sd};
}

/* A few starts give the following part only roughly, and its error would pass for departures. The
 * whole run gives it better, unless other load is about. */
static double best_following(struct steps *steps)
{
    double quick = quick_rise(steps).following;
    double overall = kj_clamp(absorb_remainder(steps, quick).value, 0, steps->peak);
    double overall_area = keep_departures(steps, overall);
    return 2 * overall_area < keep_departures(steps, quick) ? overall : quick;
}

struct kj_track kj_track_of_covariate(const struct kj_covariate *covariate,
                                      const struct kj_edges *launches)
{
    struct steps steps = read_steps(covariate);
    struct kj_track track = kj_track_reserve(steps.count);
    if (steps.count) {
        track.stacking = best_stacking(&steps, launches);
        note_launches(&steps, launches, track.stacking);
        double following = best_following(&steps), level = 0;
        keep_departures(&steps, following);
        struct slope slope = absorb_remainder(&steps, following);
        track.following = slope.value;
        track.following_sd = slope.sd;
        track.peak = steps.peak;
        /* The first and the last level also stand for the time before and after. */
        for (size_t i = 0; i < steps.count; level = steps.all[i++].rest)
            if (steps.all[i].rest != level)
                kj_track_change(&track, steps.all[i].from_s - (i ? 0 : KJ_MEMORY_S),
                                steps.all[i].rest - level);
        track.mimics_kernels = track.edges.count <= 1 && isnan(covariate->known_w);
    }
    free(steps.all);
    return track;
}
