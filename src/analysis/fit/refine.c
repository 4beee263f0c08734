#include "analysis/fit/refine.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

void kj_explanation_start(const struct kj_model *model, struct kj_explanation *explanation)
{
    explanation->watts = KJ_NEW(double, kj_linear_count(model));
    /* A large first value lets the readings say how far idle power differs outside the work. */
    explanation->watts[kj_track_index(model, KJ_BEFORE_WORK)] = 0.2 * model->low_w;
    explanation->watts[kj_track_index(model, KJ_AFTER_WORK)] = 0.2 * model->low_w;
    kj_kernel_prior_init(model, explanation);
    explanation->noise_known = false;
}

double kj_shape_cost(const struct kj_explanation *explanation)
{
    double cost = 0;
    for (size_t i = 0; i < KJ_SHAPE_COUNT; i++) {
        const struct kj_belief *belief = &explanation->shape_priors[i];
        cost += belief->sd > 0 ? kj_square((explanation->shape[i] - belief->mean) / belief->sd) : 0;
    }
    return cost;
}

static void take_step(const struct kj_model *model, const struct kj_posterior *posterior,
                      double share, struct kj_explanation *explanation)
{
    size_t linear = kj_linear_count(model);
    for (size_t i = 0; i < linear; i++)
        explanation->watts[i] += share * posterior->step[i];
    if (posterior->size == linear)
        return;
    for (size_t i = 0; i < KJ_SHAPE_COUNT; i++)
        if (explanation->shape_priors[i].sd > 0)
            explanation->shape[i] += share * posterior->step[linear + i];
    kj_converter_correct(&explanation->converter, posterior->step + linear + KJ_SHAPE_COUNT, share);
}

/* Returns the cost before the step. */
static double best_step(const struct kj_model *model, const struct kj_explanation *explanation,
                        const struct kj_prediction *prediction, const struct kj_whitener *whitener,
                        struct kj_posterior *posterior)
{
    struct kj_equations equations;
    struct kj_prior prior;
    kj_equations_build(model, explanation, prediction, whitener, false, &equations);
    kj_prior_make(model, explanation, equations.size, &prior);
    kj_posterior_mode(&equations, &prior, posterior);
    double cost = equations.squares + kj_prior_cost(&prior, NULL);
    kj_prior_free(&prior);
    kj_equations_free(&equations);
    return cost;
}

double kj_refine_watts(const struct kj_model *model, const struct kj_whitener *whitener,
                       struct kj_explanation *explanation)
{
    struct kj_prediction prediction;
    struct kj_posterior posterior;
    kj_predict(model, explanation, &prediction);
    best_step(model, explanation, &prediction, whitener, &posterior);
    take_step(model, &posterior, 1, explanation);
    double cost = posterior.cost + kj_shape_cost(explanation);
    kj_posterior_free(&posterior);
    kj_prediction_free(&prediction);
    return cost;
}

/* Takes the longest part of a step that lowers the cost, and returns the new cost. */
static double search_line(const struct kj_model *model, const struct kj_whitener *whitener,
                          const struct kj_posterior *posterior, double cost,
                          struct kj_explanation *explanation)
{
    for (int tries = 0; tries < 3; tries++) {
        struct kj_explanation trial = kj_explanation_copy(model, explanation);
        take_step(model, posterior, pow(0.3, tries), &trial);
        double reached = kj_refine_watts(model, whitener, &trial);
        if (reached < cost) {
            kj_explanation_free(explanation);
            *explanation = trial;
            return reached;
        }
        kj_explanation_free(&trial);
    }
    return cost;
}

double kj_refine_shape(const struct kj_model *model, const struct kj_whitener *whitener, int steps,
                       struct kj_explanation *explanation)
{
    double cost = INFINITY;
    for (int step = 0; step < steps; step++) {
        struct kj_prediction prediction;
        struct kj_posterior posterior;
        kj_predict(model, explanation, &prediction);
        kj_predict_slopes(model, explanation, &prediction);
        double before = best_step(model, explanation, &prediction, whitener, &posterior);
        cost = search_line(model, whitener, &posterior, before, explanation);
        kj_posterior_free(&posterior);
        kj_prediction_free(&prediction);
        if (!(before - cost > 1 + 0.002 * cost))
            break;
    }
    return cost;
}

static void survey_around(const struct kj_model *model, const struct kj_explanation *explanation,
                          struct kj_survey *survey)
{
    survey->whitener = kj_whitener_make(model, explanation, &survey->prediction);
    kj_equations_build(model, explanation, &survey->prediction, &survey->whitener, true,
                       &survey->equations);
}

void kj_survey_make(const struct kj_model *model, const struct kj_explanation *explanation,
                    struct kj_survey *survey)
{
    kj_predict(model, explanation, &survey->prediction);
    kj_predict_slopes(model, explanation, &survey->prediction);
    survey_around(model, explanation, survey);
    kj_prior_make(model, explanation, survey->equations.size, &survey->prior);
}

/* Also learns the noise, and centres the kernels' prior on what is now known. */
static void survey_and_learn(const struct kj_model *model, struct kj_explanation *explanation,
                             struct kj_survey *survey)
{
    kj_predict(model, explanation, &survey->prediction);
    kj_predict_slopes(model, explanation, &survey->prediction);
    kj_noise_learn(model, &survey->prediction, explanation);
    survey_around(model, explanation, survey);
    kj_kernel_prior_learn(model, &survey->equations, explanation);
    kj_prior_make(model, explanation, survey->equations.size, &survey->prior);
}

void kj_survey_free(struct kj_survey *survey)
{
    kj_prior_free(&survey->prior);
    kj_equations_free(&survey->equations);
    free(survey->whitener.steps);
    kj_prediction_free(&survey->prediction);
}

void kj_refine(const struct kj_model *model, int most_steps, struct kj_explanation *explanation,
               struct kj_survey *kept)
{
    double last_cost = INFINITY;
    for (int step = 0;; step++) {
        struct kj_survey survey;
        struct kj_posterior posterior;
        survey_and_learn(model, explanation, &survey);
        kj_posterior_mode(&survey.equations, &survey.prior, &posterior);
        double prior_cost = kj_prior_cost(&survey.prior, NULL);
        explanation->cost = survey.whitener.cost + prior_cost + posterior.occam;
        bool done = step == most_steps ||
                    !(last_cost - explanation->cost > 2 + 0.015 * (double)model->count);
        last_cost = explanation->cost;
        if (!done)
            search_line(model, &survey.whitener, &posterior, survey.equations.squares + prior_cost,
                        explanation);
        kj_posterior_free(&posterior);
        if (done && kept)
            *kept = survey;
        else
            kj_survey_free(&survey);
        if (done)
            return;
    }
}

void kj_refit_watts(const struct kj_model *model, struct kj_explanation *explanation)
{
    struct kj_whitener whitener = kj_whitener_make(model, explanation, NULL);
    kj_refine_watts(model, &whitener, explanation);
    free(whitener.steps);
}
