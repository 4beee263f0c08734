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
enum { MOST_LINES = 6, MOST_REFINED = 2, FEWEST_EDGES = 100, FEWEST_READINGS = 40 };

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
    size_t count = kj_find_lines(model, smooth, surprises, mixtures,
                                 expected ? hz * (1 - RATE_TOLERANCE) : LOWEST_HZ,
                                 expected ? hz * (1 + RATE_TOLERANCE) : HIGHEST_HZ, lines,
                                 expected ? MOST_LINES : MOST_LINES / 2);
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
    if (shape[KJ_WINDOW] < 0.4 * shape[KJ_LAG]) { /* such a window only mimicked the snapshots */
        shape[KJ_DELAY] += shape[KJ_WINDOW] / 2;
        shape[KJ_WINDOW] = priors[KJ_WINDOW].sd = 0;
    }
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
        if (attempts[i].gain >
            0.45 * (double)model->count) /* no other line can explain that much */
            count = i + 1;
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

void kj_lock_converter(const struct kj_model *model, struct kj_rivals *rivals)
{
    if (!may_lock(model, &rivals->all[0]))
        return;
    struct kj_explanation smooth = kj_explanation_copy(model, &rivals->all[0]);
    struct attempt attempts[MOST_LINES];
    size_t count = attempt_lines(model, &smooth, attempts);
    /* Among so many rates and paths, chance alone would gain about this much. */
    double chance = 25 + 0.05 * (double)model->count;
    for (size_t i = 0; i < count; i++) {
        if (i >= MOST_REFINED || attempts[i].gain < fmax(chance / 3, 0.6 * attempts[0].gain)) {
            free(attempts[i].converter.phases);
            continue;
        }
        struct kj_explanation locked = kj_explanation_copy(model, &smooth);
        open_snapshot(model, attempts[i].converter.hz, &locked);
        locked.converter = attempts[i].converter;
        kj_refine_again(model, &locked);
        locked.cost += chance;
        if (locked.cost < smooth.cost)
            kj_rivals_add(rivals, &locked);
        else
            kj_explanation_free(&locked);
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
