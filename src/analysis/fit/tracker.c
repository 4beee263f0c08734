/* A Viterbi search over phase and drift. Each path carries its own least-squares sums, so it is
 * judged with the powers that suit it best. */
#include "analysis/fit/tracker.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define STEP_S 0.5
#define TURN_COST 5.0  /* of changing the drift by one place a step */
#define BEAM_COST 60.0 /* paths this much worse than the best are dropped */
#define KNOT_S 1.5
enum {
    SWEEPS = 16,       /* phases that are swept */
    PLACES = 48,       /* phases that a path can take */
    FASTEST_DRIFT = 7, /* in places a step */
    DRIFTS = 2 * FASTEST_DRIFT + 1,
    STATES = PLACES * DRIFTS,
    MOST_KNOTS = 48,
    TERMS = KJ_MOST_MIXTURES + 1, /* the mixtures, then what is left to explain */
};

struct sums {
    double of[TERMS][TERMS]; /* lower triangle */
};

struct path {
    struct sums sums;
    double turns_cost, cost;
};

/* One reading, whitened, at each swept phase. */
struct table_row {
    double along; /* its step, from 0 to 1 */
    double terms[SWEEPS + 1][TERMS];
};

struct tracker {
    const struct kj_model *model;
    const struct kj_whitener *whitener;
    double *target_w; /* the readings less all but the kernels */
    size_t mixture_count, next;
    struct kj_sweep *sweeps[SWEEPS];
    double memory[KJ_NOISE_STATES * SWEEPS * TERMS];
    double phases[SWEEPS][2];
    struct table_row *rows;
    size_t row_count;
    struct path paths[2][STATES];
};

static void read_step(struct tracker *tracker, double from_s, double until_s)
{
    const struct kj_model *model = tracker->model;
    size_t count = tracker->mixture_count;
    for (tracker->row_count = 0;
         tracker->next < model->count && model->readings[tracker->next].time_s < until_s;
         tracker->next++) {
        struct table_row *row = KJ_APPEND(tracker->rows, tracker->row_count);
        row->along = kj_clamp((model->readings[tracker->next].time_s - from_s) / STEP_S, 0, 1);
        for (size_t i = 0; i < SWEEPS; i++) {
            kj_sweep_next(tracker->sweeps[i], row->terms[i]);
            row->terms[i][count] = tracker->target_w[tracker->next] - row->terms[i][0];
            row->terms[i][0] *= 0.1; /* the doubt about their common scale */
        }
        kj_whiten(&tracker->whitener->steps[tracker->next], row->terms[0], (size_t)SWEEPS * TERMS,
                  tracker->memory);
        memcpy(row->terms[SWEEPS], row->terms[0], sizeof row->terms[0]);
    }
}

/* The sums of a step that ends at `place`. */
static void sum_step(const struct tracker *tracker, int place, int drift, struct sums *sums)
{
    size_t count = tracker->mixture_count;
    *sums = (struct sums){0};
    for (size_t r = 0; r < tracker->row_count; r++) {
        const struct table_row *row = &tracker->rows[r];
        double at = (PLACES + place - drift * (1 - row->along)) * SWEEPS / PLACES, terms[TERMS];
        size_t sweep = (size_t)at % SWEEPS;
        double beyond = at - (double)(size_t)at;
        for (size_t i = 0; i <= count; i++) {
            terms[i] = row->terms[sweep][i] * (1 - beyond) + row->terms[sweep + 1][i] * beyond;
            for (size_t j = 0; j <= i; j++)
                sums->of[i][j] += terms[i] * terms[j];
        }
    }
}

/* -2 log evidence, with a unit normal prior on each mixture. */
static double judge(struct sums sums, size_t count)
{
    double determinant = 1;
    for (size_t k = 0; k < count; k++) {
        double pivot = sums.of[k][k] + 1;
        determinant *= pivot;
        for (size_t i = k + 1; i <= count; i++) {
            double share = sums.of[i][k] / pivot;
            for (size_t j = k + 1; j <= i; j++)
                sums.of[i][j] -= share * sums.of[j][k];
        }
    }
    return sums.of[count][count] + log(determinant);
}

static int state_of(int place, int drift)
{
    return (drift + FASTEST_DRIFT) * PLACES + (place + PLACES) % PLACES;
}

/* Extends the best living path that can reach a state. Returns the turn that it takes. */
static signed char extend(const struct tracker *tracker, const struct path *paths, double worst,
                          int state, struct path *path)
{
    int place = state % PLACES, drift = state / PLACES - FASTEST_DRIFT;
    const struct path *from = NULL;
    signed char taken = 0;
    for (signed char turn = -1; turn <= 1; turn++) {
        if (abs(drift - turn) > FASTEST_DRIFT)
            continue;
        const struct path *other = &paths[state_of(place - drift, drift - turn)];
        if (other->cost + abs(turn) * TURN_COST < worst) {
            worst = other->cost + abs(turn) * TURN_COST;
            from = other;
            taken = turn;
        }
    }
    path->cost = INFINITY;
    if (!from)
        return 0;
    sum_step(tracker, place, drift, &path->sums);
    for (size_t i = 0; i < TERMS; i++)
        for (size_t j = 0; j <= i; j++)
            path->sums.of[i][j] += from->sums.of[i][j];
    path->turns_cost = from->turns_cost + abs(taken) * TURN_COST;
    path->cost = path->turns_cost + judge(path->sums, tracker->mixture_count);
    return taken;
}

static int best_state(const struct path *paths)
{
    int best = 0;
    for (int state = 1; state < STATES; state++)
        best = paths[state].cost < paths[best].cost ? state : best;
    return best;
}

static void trace_back(const signed char *turns, int state, struct kj_converter *converter)
{
    int place = state % PLACES, drift = state / PLACES - FASTEST_DRIFT;
    size_t count = converter->phase_count;
    double *phases = converter->phases;
    phases[count - 1] = (double)place / PLACES;
    for (size_t step = count - 1; step-- > 0;) {
        phases[step] = phases[step + 1] - (double)drift / PLACES;
        int turn = (int)turns[step * STATES + (size_t)state_of(place, drift)];
        place = (place - drift + PLACES) % PLACES;
        drift -= turn;
    }
    for (int pass = 0; pass < 4; pass++) { /* rounds off the corners that the places leave */
        double before = phases[0];
        for (size_t i = 1; i + 1 < count; i++) {
            double rounded = (before + 2 * phases[i] + phases[i + 1]) / 4;
            before = phases[i];
            phases[i] = rounded;
        }
    }
}

static double search(struct tracker *tracker, struct kj_converter *converter)
{
    size_t steps = converter->phase_count - 1;
    signed char *turns = KJ_NEW(signed char, steps *STATES);
    for (size_t step = 0; step < steps; step++) {
        double from_s = converter->start_s + (double)step * STEP_S;
        read_step(tracker, from_s, step + 1 < steps ? from_s + STEP_S : INFINITY);
        const struct path *paths = tracker->paths[step % 2];
        double worst = paths[best_state(paths)].cost + BEAM_COST;
        for (int state = 0; state < STATES; state++)
            turns[step * STATES + (size_t)state] =
                extend(tracker, paths, worst, state, &tracker->paths[(step + 1) % 2][state]);
    }
    int best = best_state(tracker->paths[steps % 2]);
    trace_back(turns, best, converter);
    free(turns);
    return tracker->paths[steps % 2][best].cost;
}

double kj_track_converter(const struct kj_model *model, const struct kj_explanation *smooth,
                          const struct kj_whitener *whitener, const double *residual_w,
                          const struct kj_mixtures *mixtures, double hz,
                          struct kj_converter *converter)
{
    struct kj_time_range work = kj_work_seen(model);
    double length_s = work.to_s - work.from_s;
    *converter = (struct kj_converter){
        .hz = hz,
        .start_s = work.from_s,
        .step_s = STEP_S,
        .phase_count = 2 + (size_t)(length_s / STEP_S),
        .knot_count = (size_t)kj_clamp(length_s / KNOT_S + 1.5, 2, MOST_KNOTS)};
    converter->phases = KJ_NEW(double, converter->phase_count);

    struct tracker *tracker = KJ_NEW(struct tracker, 1);
    tracker->model = model;
    tracker->whitener = whitener;
    tracker->mixture_count = mixtures->count;
    tracker->target_w = KJ_NEW(double, model->count);
    kj_sweep_kernels(model, smooth, tracker->target_w);
    double cost = 0, memory[KJ_NOISE_STATES] = {0};
    for (size_t i = 0; i < model->count; i++) {
        double surprise = residual_w[i];
        tracker->target_w[i] += surprise;
        kj_whiten(&whitener->steps[i], &surprise, 1, memory);
        cost += surprise * surprise;
    }
    for (size_t i = 0; i < SWEEPS; i++) {
        struct kj_explanation steady = *smooth;
        tracker->phases[i][0] = tracker->phases[i][1] = (double)i / SWEEPS;
        steady.converter = (struct kj_converter){hz, work.from_s, STEP_S, tracker->phases[i], 2, 0};
        tracker->sweeps[i] = kj_sweep_mixtures(model, &steady, mixtures);
    }
    cost -= search(tracker, converter);
    for (size_t i = 0; i < SWEEPS; i++)
        kj_sweep_free(tracker->sweeps[i]);
    free(tracker->target_w);
    free(tracker->rows);
    free(tracker);
    return cost;
}
