#include "analysis/fit/lock.h"

#include "analysis/fit/numbers.h"
#include "analysis/fit/refine.h"
#include "analysis/fit/spectrum.h"
#include "analysis/fit/tracker.h"
#include "os/memory.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

#define RATE_TOLERANCE 0.025 /* between boards of one kind */
#define LOWEST_HZ 200.0
#define HIGHEST_HZ 4500.0
#define LONGEST_RESPONSE_S 0.08 /* behind a slower one, too little of the snapshots is left */
/* How a board's supply smooths the power, as measured with kernels in random order. */
#define SMOOTHING_S 55e-6
#define SMOOTHED_SHARE 0.37
/* The strength that a line needs where a converter is expected, and where none is known of. */
#define EXPECTED_STRENGTH 2.5
#define UNEXPECTED_STRENGTH 12.0
enum {
    MOST_LINES = 6,
    MOST_REFINED = 3,
    TURNS = 16,
    MOST_TURNS = 2,
    FEWEST_EDGES = 100,
    FEWEST_READINGS = 40
};

struct attempt {
    struct kj_converter converter;
    double gain;
};

/* The powers, then the directions in which their doubt moves the most energy. */
static struct kj_mixtures mix(const struct kj_model *model,
                              const struct kj_explanation *explanation, const double *doubts,
                              size_t doubt_count)
{
    size_t columns = model->problem->column_count, count = 1 + doubt_count;
    struct kj_mixtures mixtures = {KJ_NEW(double, columns *count), count};
    for (size_t column = 0; column < columns; column++) {
        size_t slot = model->slot_of_column[column];
        mixtures.watts[column * count] = explanation->watts[slot];
        for (size_t i = 0; i < doubt_count; i++)
            mixtures.watts[column * count + 1 + i] = doubts[i * model->slot_count + slot];
    }
    return mixtures;
}

/* In a loop the smooth fit is surer than it should be, so the search starts from less. */
static struct kj_mixtures mix_with_doubts(const struct kj_model *model,
                                          const struct kj_survey *survey,
                                          const struct kj_explanation *explanation)
{
    struct kj_posterior posterior;
    kj_posterior_spread(&survey->equations, &survey->prior, 10, &posterior);
    kj_factor_invert(posterior.factor, posterior.size);
    size_t slots = model->slot_count;
    double *scales = KJ_NEW(double, slots), *spreads = KJ_NEW(double, slots);
    double *matrix = KJ_NEW(double, slots *slots);
    for (size_t i = 0; i < slots; i++)
        scales[i] = sqrt(model->exposures[model->column_of_slot[i]].busy_s + 1e-9);
    for (size_t i = 0; i < slots; i++)
        for (size_t j = 0; j < slots; j++)
            matrix[i * slots + j] =
                -posterior.factor[i * posterior.size + j] * scales[i] * scales[j];
    size_t count = slots - 1 < KJ_MOST_MIXTURES - 1 ? slots - 1 : KJ_MOST_MIXTURES - 1;
    if (LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'U', (lapack_int)slots, matrix, (lapack_int)slots,
                      spreads))
        count = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < slots; j++)
            matrix[i * slots + j] *= sqrt(fabs(spreads[i])) / scales[j];
    struct kj_mixtures mixtures = mix(model, explanation, matrix, count);
    free(matrix);
    free(spreads);
    free(scales);
    kj_posterior_free(&posterior);
    return mixtures;
}

static size_t find_lines(const struct kj_model *model, const struct kj_survey *survey,
                         const struct kj_explanation *smooth, const struct kj_mixtures *mixtures,
                         struct kj_line *lines)
{
    double *surprises = kj_copy_numbers(survey->prediction.residual_w, model->count);
    double memory[KJ_NOISE_STATES] = {0}, hz = model->problem->response.converter_hz;
    for (size_t i = 0; i < model->count; i++)
        kj_whiten(&survey->whitener.steps[i], &surprises[i], 1, memory);
    bool expected = hz > 0;
    double given_hz = model->problem->response.converter_range_hz;
    double range_hz = given_hz > 0 ? given_hz : RATE_TOLERANCE * hz;
    size_t count = kj_find_lines(model, smooth, surprises, mixtures,
                                 expected ? kj_clamp(hz - range_hz, 1, HIGHEST_HZ) : LOWEST_HZ,
                                 expected ? kj_clamp(hz + range_hz, 1, HIGHEST_HZ) : HIGHEST_HZ,
                                 lines, expected ? MOST_LINES : MOST_LINES / 2);
    while (count &&
           lines[count - 1].strength < (expected ? EXPECTED_STRENGTH : UNEXPECTED_STRENGTH))
        count--;
    free(surprises);
    return count;
}

static void open_snapshot(const struct kj_model *model, double hz,
                          struct kj_explanation *explanation)
{
    double given_s = model->problem->response.snapshot_s, *shape = explanation->shape;
    double snapshot_s = given_s > 0 ? fmin(given_s, 0.9 / hz) : 0.2 / hz;
    struct kj_belief *priors = explanation->shape_priors;
    priors[KJ_SNAPSHOT] =
        (struct kj_belief){snapshot_s, (given_s > 0 ? 0.04 : 1) * snapshot_s, 0.02 / hz, 1 / hz};
    priors[KJ_SMOOTHING] = (struct kj_belief){SMOOTHING_S, 0.2 * SMOOTHING_S, 0, 0.3 / hz};
    priors[KJ_SMOOTHED] = (struct kj_belief){SMOOTHED_SHARE, 0.2 * SMOOTHED_SHARE, 0, 1};
    for (enum kj_shape part = KJ_SNAPSHOT; part <= KJ_SMOOTHED; part++)
        shape[part] = kj_clamp(priors[part].mean, priors[part].low, priors[part].high);
    for (enum kj_shape part = KJ_DELAY; part <= KJ_LAG;
         part++) /* aliasing has misled the smooth fit */
        if (priors[part].mean != 0 && fabs(shape[part] - priors[part].mean) < 5 * priors[part].sd)
            shape[part] = priors[part].mean;
    if (shape[KJ_WINDOW] < 0.4 * shape[KJ_LAG]) { /* such a window only mimicked the snapshots */
        shape[KJ_DELAY] += shape[KJ_WINDOW] / 2;
        shape[KJ_WINDOW] = priors[KJ_WINDOW].sd = 0;
    }
}

/* Among so many rates and paths, chance alone would lower the cost about this much. */
static double chance_gain(const struct kj_model *model)
{
    return 25 + 0.05 * (double)model->count;
}

static int most_gain_first(const void *left, const void *right)
{
    const struct attempt *a = left, *b = right;
    return (a->gain < b->gain) - (a->gain > b->gain);
}

static size_t attempt_lines(const struct kj_model *model, const struct kj_explanation *smooth,
                            struct attempt *attempts)
{
    struct kj_survey survey;
    kj_survey_make(model, smooth, &survey);
    struct kj_mixtures mixtures = mix_with_doubts(model, &survey, smooth);
    struct kj_line lines[MOST_LINES];
    size_t count = find_lines(model, &survey, smooth, &mixtures, lines);
    for (size_t i = 0; i < count; i++) {
        struct kj_explanation opened = *smooth;
        open_snapshot(model, lines[i].hz, &opened);
        attempts[i].gain =
            kj_track_converter(model, &opened, &survey.whitener, survey.prediction.residual_w,
                               &mixtures, lines[i].hz, &attempts[i].converter);
        /* Once a line has proved itself, only those nearly as strong can still beat it. */
        while (attempts[i].gain > 2 * chance_gain(model) && count > i + 1 &&
               lines[count - 1].strength < 0.7 * lines[i].strength)
            count--;
    }
    qsort(attempts, count, sizeof *attempts, most_gain_first);
    free(mixtures.watts);
    kj_survey_free(&survey);
    return count;
}

static bool may_lock(const struct kj_model *model, const struct kj_explanation *smooth)
{
    struct kj_time_range work = kj_work_seen(model);
    double response_s =
        smooth->shape[KJ_LAG] + smooth->shape[KJ_WINDOW] + model->readings[0].span_s;
    return model->problem->response.converter_hz != 0 && model->edges.count >= FEWEST_EDGES &&
           model->count >= FEWEST_READINGS && response_s < LONGEST_RESPONSE_S &&
           model->period_s < 2 * LONGEST_RESPONSE_S &&
           work.to_s - work.from_s > FEWEST_READINGS * model->period_s / 2;
}

/* In a loop, turning the phase passes each kernel's power to the next, and may fit nearly as well
 * or better. Returns the best turn that is an optimum of its own, or 0. */
static double rival_turn(const struct kj_model *model, const struct kj_explanation *locked)
{
    struct kj_whitener whitener = kj_whitener_make(model, locked, NULL);
    double costs[TURNS];
    for (size_t i = 0; i < TURNS; i++) {
        struct kj_explanation turned = kj_explanation_copy(model, locked);
        kj_converter_turn(&turned.converter, (double)i / TURNS);
        costs[i] = kj_refine_watts(model, &whitener, &turned);
        kj_explanation_free(&turned);
    }
    free(whitener.steps);
    size_t best = 0;
    double least = 2 * costs[0];
    for (size_t i = 1; i < TURNS; i++) {
        if (costs[i] < least && costs[i] <= costs[i - 1] && costs[i] <= costs[(i + 1) % TURNS]) {
            least = costs[i];
            best = i;
        }
    }
    return (double)best / TURNS;
}

/* Takes the converter over. Returns whether the locked explanation beats the smooth one. */
static bool settle(const struct kj_model *model, const struct kj_explanation *smooth,
                   struct kj_converter converter, struct kj_explanation *locked)
{
    *locked = kj_explanation_copy(model, smooth);
    open_snapshot(model, converter.hz, locked);
    locked->converter = converter;
    kj_refit_watts(model, locked);
    kj_refine(model, 10, locked, NULL);
    locked->cost += chance_gain(model);
    if (locked->cost < smooth->cost)
        return true;
    kj_explanation_free(locked);
    return false;
}

static void add_locked(const struct kj_model *model, const struct kj_explanation *smooth,
                       struct kj_converter converter, struct kj_rivals *rivals)
{
    double best_cost = INFINITY;
    struct kj_explanation locked;
    for (int turns = 0; settle(model, smooth, converter, &locked); turns++) {
        bool leads = locked.cost < best_cost - kj_temper(model);
        double turn = leads && turns < MOST_TURNS ? rival_turn(model, &locked) : 0;
        best_cost = locked.cost;
        if (turn != 0) {
            converter = kj_converter_copy(&locked.converter);
            kj_converter_turn(&converter, turn);
        }
        kj_rivals_add(rivals, &locked);
        if (turn == 0)
            return;
    }
}

void kj_lock_converter(const struct kj_model *model, struct kj_rivals *rivals)
{
    if (!may_lock(model, &rivals->all[0]))
        return;
    struct kj_explanation smooth = kj_explanation_copy(model, &rivals->all[0]);
    struct attempt attempts[MOST_LINES];
    size_t count = attempt_lines(model, &smooth, attempts);
    /* A loop has a line for each of its harmonics. With no rate to expect, none of them is proof.
     */
    bool ambiguous = isnan(model->problem->response.converter_hz) && count > 1 &&
                     attempts[1].gain > 0.5 * attempts[0].gain;
    for (size_t i = 0; i < count; i++) {
        if (!ambiguous && i < MOST_REFINED &&
            attempts[i].gain > fmax(chance_gain(model) / 3, 0.55 * attempts[0].gain))
            add_locked(model, &smooth, attempts[i].converter, rivals);
        else
            free(attempts[i].converter.phases);
    }
    kj_explanation_free(&smooth);
}

void kj_relock_converter(const struct kj_model *model, double hz,
                         struct kj_explanation *explanation)
{
    struct kj_prediction prediction;
    kj_predict(model, explanation, &prediction);
    struct kj_whitener whitener = kj_whitener_make(model, explanation, &prediction);
    struct kj_mixtures mixtures = mix(model, explanation, NULL, 0);
    struct kj_converter converter;
    kj_track_converter(model, explanation, &whitener, prediction.residual_w, &mixtures, hz,
                       &converter);
    explanation->converter = converter;
    free(mixtures.watts);
    free(whitener.steps);
    kj_prediction_free(&prediction);
}
