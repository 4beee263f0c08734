#include "analysis/fit/search.h"

#include "analysis/fit/refine.h"

#include <math.h>
#include <stdlib.h>

#define PROFILE_TOLERANCE 0.12
#define PROFILE_ADVANTAGE 20.0 /* in cost: what the readings must outweigh to set a profile aside  \
                                */
#define LONGEST_AGE_S 1.5

/* How a response's age divides among delay, lag and window. */
static const double forms[][3] = {{0.2, 0.8, 0}, {0.1, 0, 0.9}, {0.8, 0.1, 0.1}};

static struct kj_explanation blank(const struct kj_model *model, const struct kj_response *profile)
{
    struct kj_explanation explanation = {0};
    double given[] = {profile->delay_s, profile->lag_s, profile->window_s};
    double vague_s = 0.2 + 2 * model->period_s;
    for (size_t i = 0; i <= KJ_WINDOW; i++) {
        struct kj_belief belief = {0, i == KJ_WINDOW ? 2 * vague_s : vague_s,
                                   i == KJ_DELAY ? -model->period_s : 0, 10 * vague_s};
        if (!isnan(given[i])) {
            belief.mean = explanation.shape[i] = given[i];
            belief.sd = PROFILE_TOLERANCE * fabs(given[i]) + 0.02 * model->period_s;
            belief.low = fmin(belief.low, 2 * given[i]);
            belief.high += fabs(given[i]);
        }
        explanation.shape_priors[i] = belief;
    }
    explanation.shape[KJ_ADDITIVITY] = 0.5;
    explanation.shape_priors[KJ_ADDITIVITY] =
        (struct kj_belief){0.5, model->overlaps ? 0.5 : 0, 0, 1};
    kj_explanation_start(model, &explanation);
    return explanation;
}

static void keep_better(struct kj_explanation *best, struct kj_explanation *other)
{
    if (other->cost < best->cost) {
        kj_explanation_free(best);
        *best = *other;
    } else {
        kj_explanation_free(other);
    }
}

/* The best explanation of one form, over ages from far below a reading's period upwards. */
static struct kj_explanation scan_ages(const struct kj_model *model,
                                       const struct kj_response *profile, const double *form)
{
    double given[] = {profile->delay_s, profile->lag_s, profile->window_s};
    struct kj_explanation best = blank(model, profile);
    struct kj_whitener whitener = kj_whitener_make(model, &best, NULL);
    best.cost = kj_refine_watts(model, &whitener, &best);
    bool complete = !isnan(given[KJ_DELAY] + given[KJ_LAG] + given[KJ_WINDOW]);
    double age_s = model->period_s / 8;
    while (!complete && age_s < fmax(LONGEST_AGE_S, 3 * model->period_s)) {
        struct kj_explanation trial = blank(model, profile);
        for (size_t i = 0; i <= KJ_WINDOW; i++)
            if (isnan(given[i]))
                trial.shape[i] = form[i] * age_s * (i == KJ_WINDOW ? 2 : 1);
        trial.cost = kj_refine_watts(model, &whitener, &trial);
        keep_better(&best, &trial);
        age_s *= 2;
    }
    best.cost = kj_refine_shape(model, &whitener, complete ? 1 : 6, &best);
    free(whitener.steps);
    return best;
}

static struct kj_explanation search_within(const struct kj_model *model,
                                           const struct kj_response *profile)
{
    struct kj_explanation best = scan_ages(model, profile, forms[0]);
    for (size_t i = 1; i < 3 && isnan(profile->delay_s + profile->lag_s + profile->window_s); i++) {
        struct kj_explanation other = scan_ages(model, profile, forms[i]);
        keep_better(&best, &other);
    }
    kj_refine(model, 3, 4, &best);
    return best;
}

struct kj_explanation kj_search_response(const struct kj_model *model)
{
    const struct kj_response *profile = &model->problem->response;
    struct kj_explanation best = search_within(model, profile);
    if (!isnan(profile->delay_s) || !isnan(profile->lag_s) || !isnan(profile->window_s)) {
        struct kj_explanation learned = search_within(model, &KJ_UNKNOWN_RESPONSE);
        learned.cost += PROFILE_ADVANTAGE;
        keep_better(&best, &learned);
    }
    return best;
}
