#include "analysis/fit/search.h"

#include "analysis/fit/numbers.h"
#include "analysis/fit/offsets.h"
#include "analysis/fit/refine.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PROFILE_TOLERANCE 0.05
#define CREEP_DOUBT 0.015
#define LONGEST_AGE_S 1.5
enum { FEW_READINGS = 30 };
/* In cost: */
#define PROFILE_ADVANTAGE 15.0 /* what the readings must outweigh to set a profile aside */
#define PROFILE_STRAIN 6.0     /* of a shape so far from its profile that others are tried */
#define CLOCK_ADVANTAGE 4.0

/* How a response's age divides among delay, lag and window. */
static const double forms[][3] = {{0.2, 0.8, 0}, {0.1, 0, 0.9}, {0.8, 0.1, 0.1}};

static struct kj_belief belief_in_time(const struct kj_model *model, enum kj_shape part,
                                       double given_s)
{
    double vague_s = (0.2 + 2 * model->period_s) * (part == KJ_WINDOW ? 2 : 1);
    double low_s = part == KJ_DELAY ? -model->period_s - KJ_LONGEST_OFFSET_S : 0;
    if (isnan(given_s))
        return (struct kj_belief){0, vague_s, low_s, 10 * vague_s};
    bool absent = given_s == 0 && part != KJ_DELAY;
    double sd = absent ? 0 : PROFILE_TOLERANCE * fabs(given_s) + 0.01 * model->period_s;
    return (struct kj_belief){given_s, sd, fmin(low_s, 2 * given_s), 10 * vague_s + fabs(given_s)};
}

/* `given` holds delay, lag and window; those that are NAN take their share of the age. */
static struct kj_explanation blank(const struct kj_model *model, const double *given,
                                   const double *form, double age_s)
{
    struct kj_explanation explanation = {0};
    for (enum kj_shape part = 0; part <= KJ_WINDOW; part++) {
        explanation.shape_priors[part] = belief_in_time(model, part, given[part]);
        explanation.shape[part] =
            isnan(given[part]) ? form[part] * age_s * (part == KJ_WINDOW ? 2 : 1) : given[part];
    }
    explanation.shape_priors[KJ_CREEP] = (struct kj_belief){0, CREEP_DOUBT, -0.05, 0.2};
    explanation.shape[KJ_ADDITIVITY] = 0.5;
    explanation.shape_priors[KJ_ADDITIVITY] =
        (struct kj_belief){0.5, model->overlaps ? KJ_ADDITIVITY_DOUBT : 0, 0, 1};
    kj_explanation_start(model, &explanation);
    return explanation;
}

static int count_unknown(const double *given)
{
    return !!isnan(given[KJ_DELAY]) + !!isnan(given[KJ_LAG]) + !!isnan(given[KJ_WINDOW]);
}

/* The best explanation of one form, over ages from far below a reading's period upwards. */
static struct kj_explanation scan_ages(const struct kj_model *model, const double *given,
                                       const double *form)
{
    double age_s = model->period_s / 16;
    struct kj_explanation best = blank(model, given, form, age_s);
    struct kj_whitener whitener = kj_whitener_make(model, &best, NULL);
    best.cost = kj_refine_watts(model, &whitener, &best);
    while (count_unknown(given) && age_s < fmax(LONGEST_AGE_S, 2 * model->period_s)) {
        age_s *= 1.7;
        struct kj_explanation trial = blank(model, given, form, age_s);
        trial.cost = kj_refine_watts(model, &whitener, &trial);
        kj_keep_cheaper(&best, &trial);
    }
    if (count_unknown(given))
        best.cost = kj_refine_shape(model, &whitener, 6, &best);
    free(whitener.steps);
    return best;
}

static bool alike(const struct kj_explanation *a, const struct kj_explanation *b)
{
    double apart_s = 0, length_s = 0;
    for (size_t part = 0; part <= KJ_WINDOW; part++) {
        apart_s += fabs(a->shape[part] - b->shape[part]);
        length_s += fabs(a->shape[part]);
    }
    return apart_s < 0.2 * length_s;
}

/* Fills in one explanation per form, and returns the best. */
static size_t scan_forms(const struct kj_model *model, const double *given,
                         struct kj_explanation *found)
{
    size_t best = 0;
    for (size_t i = 0; i < KJ_COUNT(forms); i++) {
        found[i] = scan_ages(model, given, forms[i]);
        best = found[i].cost < found[best].cost ? i : best;
    }
    return best;
}

/* Any response can be made to fit a loop by its kernels' powers. With one power for all, only the
 * starts and stops of the work speak. */
static struct kj_explanation start_from_pooled(const struct kj_model *model, const double *given)
{
    struct kj_model pooled;
    struct kj_explanation found[KJ_COUNT(forms)];
    kj_model_init(&pooled, model->problem, 1);
    size_t best = scan_forms(&pooled, given, found);
    struct kj_explanation start = blank(model, given, forms[0], 0);
    memcpy(start.shape, found[best].shape, sizeof start.shape);
    for (size_t i = 0; i < KJ_COUNT(forms); i++)
        kj_explanation_free(&found[i]);
    kj_model_free(&pooled);
    kj_refit_watts(model, &start);
    return start;
}

static void enter(const struct kj_model *model, struct kj_explanation *explanation,
                  struct kj_rivals *rivals)
{
    kj_refine(model, 8, explanation, NULL);

    kj_rivals_add(rivals, explanation);
}

static void enter_offsets(const struct kj_model *model, const double *given,
                          struct kj_rivals *rivals)
{
    struct kj_offset offsets[2];
    size_t count = kj_find_offsets(model, offsets, KJ_COUNT(offsets));
    for (size_t i = 0; i < count; i++) {
        struct kj_explanation start = blank(model, given, forms[0], 0);
        double *shape = start.shape;
        if (isnan(given[KJ_WINDOW]))
            shape[KJ_WINDOW] = offsets[i].window_s;
        shape[KJ_DELAY] =
            offsets[i].delay_s + (offsets[i].window_s - shape[KJ_WINDOW]) / 2 - shape[KJ_LAG];
        struct kj_explanation plain = kj_explanation_copy(model, &start);
        kj_refit_watts(model, &start);
        enter(model, &start, rivals);
        /* No step leads from a window to none, where a reading is a point. */
        if (i == 0 && isnan(given[KJ_WINDOW]) && offsets[i].window_s > 0) {
            plain.shape[KJ_DELAY] += plain.shape[KJ_WINDOW] / 2;
            plain.shape[KJ_WINDOW] = 0;
            kj_refit_watts(model, &plain);
            enter(model, &plain, rivals);
        } else {
            kj_explanation_free(&plain);
        }
    }
}

static void search_within(const struct kj_model *model, const double *given,
                          struct kj_rivals *rivals)
{
    struct kj_explanation found[KJ_COUNT(forms)];
    if (isnan(given[KJ_DELAY]) && model->edges.count)
        enter_offsets(model, given, rivals);
    if (count_unknown(given) < 2) {
        found[0] = scan_ages(model, given, forms[0]);
        enter(model, &found[0], rivals);
        return;
    }
    size_t best = scan_forms(model, given, found);
    struct kj_explanation leader = found[best];
    for (size_t i = 0; i < KJ_COUNT(forms); i++) {
        if (i == best || (!alike(&leader, &found[i]) && found[i].cost < 1.5 * leader.cost + 10))
            enter(model, &found[i], rivals);
        else
            kj_explanation_free(&found[i]);
    }
    if (model->count < FEW_READINGS) { /* they fit many responses; the plainest must be heard */
        found[0] = blank(model, given, forms[0], 0);
        kj_refit_watts(model, &found[0]);
        kj_refine(model, 0, &found[0], NULL);
        kj_rivals_add(rivals, &found[0]);
    } else if (model->slot_count > 1) {
        found[0] = start_from_pooled(model, given);
        enter(model, &found[0], rivals);
    }
}

static double plain_squares(const struct kj_model *model, const struct kj_explanation *explanation)
{
    struct kj_explanation refitted = kj_explanation_copy(model, explanation);
    struct kj_whitener whitener = kj_whitener_make(model, &refitted, NULL);
    double squares = kj_refine_watts(model, &whitener, &refitted) - kj_shape_cost(&refitted);
    free(whitener.steps);
    kj_explanation_free(&refitted);
    return squares;
}

static bool strains_profile(const struct kj_model *model, const struct kj_explanation *explanation)
{
    struct kj_prediction prediction;
    kj_predict(model, explanation, &prediction);
    double left = 0, swing = 0;
    for (size_t i = 0; i < model->count; i++) {
        left += kj_square(prediction.residual_w[i]);
        swing += kj_square(model->readings[i].watts - model->low_w);
    }
    kj_prediction_free(&prediction);
    /* Short of a lock, a converter's aliasing alone leaves about this much. */
    double usual = model->problem->response.converter_hz > 0 ? 0.02 : 0.001;
    return kj_shape_cost(explanation) - kj_square(explanation->shape[KJ_CREEP] / CREEP_DOUBT) >
               PROFILE_STRAIN ||
           left > usual * swing;
}

static void challenge_profile(const struct kj_model *model, struct kj_rivals *rivals)
{
    struct kj_rivals learned = {0};
    search_within(model, (double[]){NAN, NAN, NAN}, &learned);
    /* It must win on plain squares too, or many faint and badly timed events could outvote the
     * large steps. */
    bool wins = learned.all[0].cost + PROFILE_ADVANTAGE + kj_temper(model) < rivals->all[0].cost &&
                plain_squares(model, &learned.all[0]) < plain_squares(model, &rivals->all[0]);
    kj_rivals_free(wins ? rivals : &learned);
    if (wins)
        *rivals = learned;
}

static bool stamps_differ(const struct kj_model *model)
{
    double squares = 0;
    for (size_t i = 0; i < model->count; i++)
        squares += kj_square(model->late_s[i] / model->period_s);
    return squares > kj_square(0.003) * (double)model->count;
}

/* A polled value may be as old as the tick before its stamp, or as fresh as the stamp. */
static void choose_timing(struct kj_model *model, struct kj_rivals *rivals)
{
    struct kj_explanation stamped = kj_explanation_copy(model, &rivals->all[0]);
    kj_model_time_readings(model, false);
    kj_refine(model, 5, &stamped, NULL);
    if (stamped.cost + CLOCK_ADVANTAGE < rivals->all[0].cost) {
        kj_rivals_free(rivals);
        kj_rivals_add(rivals, &stamped);
    } else {
        kj_explanation_free(&stamped);
        kj_model_time_readings(model, true);
    }
}

void kj_search_response(struct kj_model *model, struct kj_rivals *rivals)
{
    const struct kj_response *profile = &model->problem->response;
    const double given[] = {profile->delay_s, profile->lag_s, profile->window_s};

    search_within(model, given, rivals);
    if (count_unknown(given) < 3 && strains_profile(model, &rivals->all[0]))
        challenge_profile(model, rivals);
    if (stamps_differ(model))
        choose_timing(model, rivals);
}
