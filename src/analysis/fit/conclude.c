#include "analysis/fit/conclude.h"

#include "analysis/fit/apportion.h"
#include "analysis/fit/numbers.h"
#include "analysis/fit/sharing.h"
#include "analysis/fit/unexplained.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_OF_IDLE 0.9 /* idle power wanders, but nothing draws much less */
#define RESOLVED_DOUBT 0.04
enum { DRAWS = 600 };

static void reserve(const struct kj_fit_problem *problem, struct kj_fit *fit)
{
    fit->columns = KJ_NEW(struct kj_column_fit, problem->column_count);
    fit->covariates = KJ_NEW(struct kj_covariate_fit, problem->covariate_count);
    fit->draw_count = DRAWS;
    fit->draws = KJ_NEW(double, DRAWS * problem->column_count);
}

/* The least that a column can have used. One that the sensor shows directly needs no such help. */
static double floor_j(const struct kj_model *model, const struct kj_fit *fit, size_t column)
{
    bool helped = fit->idle_known && !fit->columns[column].resolved;
    return helped ? LEAST_OF_IDLE * fmax(0, fit->idle_w) * model->exposures[column].shared_s : 0;
}

static double ceiling_j(const struct kj_model *model, const struct kj_explanation *best,
                        const struct kj_fit *fit, size_t column)
{
    const struct kj_belief *prior = &best->kernel_prior;
    double most_w = fmax(
        fit->idle_w + fmin(prior->high, prior->mean + 4.5 * hypot(prior->sd, best->common_sd_w)),
        1.2 * model->peak_w);
    return fit->columns[column].resolved ? INFINITY : most_w * model->exposures[column].busy_s;
}

static void keep_possible(const struct kj_model *model, const struct kj_explanation *best,
                          struct kj_fit *fit)
{
    size_t columns = model->problem->column_count;
    for (size_t i = 0; i < columns; i++) {
        double least_j = floor_j(model, fit, i), most_j = ceiling_j(model, best, fit, i);
        fit->columns[i].energy_j = kj_clamp(fit->columns[i].energy_j, least_j, most_j);
        for (size_t draw = 0; draw < fit->draw_count; draw++)
            fit->draws[draw * columns + i] =
                kj_clamp(fit->draws[draw * columns + i], least_j, most_j);
    }
}

/* Leaves the rest of the run its part of the measured total. */
static void balance(const struct kj_model *model, struct kj_fit *fit)
{
    const struct kj_fit_problem *problem = model->problem;
    size_t columns = problem->column_count;
    double kernels_j = 0, idle_s = kj_counted_s(problem, -INFINITY, INFINITY);
    for (size_t i = 0; i < columns; i++) {
        kernels_j += fit->columns[i].energy_j;
        idle_s -= model->exposures[i].shared_s;
    }
    double rest_j = LEAST_OF_IDLE * fmin(fit->idle_w, model->low_w) * idle_s;
    for (size_t i = 0; i < problem->covariate_count; i++)
        rest_j += LEAST_OF_IDLE * fit->covariates[i].energy_j;
    /* Where the kernels' part is small, a slight error in the rest must not swallow it. */
    double room_j =
        fmin(problem->total_j, fmax(problem->total_j - fmax(0, rest_j), 0.95 * kernels_j));
    double scale = kernels_j > room_j ? fmax(0, room_j) / kernels_j * (1 - 1e-12) : 1;
    for (size_t i = 0; i < columns; i++) {
        struct kj_column_fit *column = &fit->columns[i];
        struct kj_exposure time = model->exposures[i];
        /* The total may be what is wrong, so half of the draws do not follow it. */
        for (size_t draw = 0; draw < fit->draw_count; draw++)
            fit->draws[draw * columns + i] *= draw / 2 % 2 ? scale : 1;
        column->energy_j *= scale;
        if (time.busy_s > 0 && time.shared_s > 0.99 * time.busy_s)
            column->power_w = column->energy_j / time.shared_s;
        column->above_idle_j =
            fit->idle_known ? fmax(0, column->energy_j - fit->idle_w * time.shared_s) : NAN;
    }
    if (!fit->idle_known)
        fit->idle_w = NAN;
}

static void describe_readings(const struct kj_model *model, const struct kj_explanation *best,
                              const struct kj_survey *survey, struct kj_fit *fit)
{
    const double *shape = best->shape;
    fit->response = KJ_UNKNOWN_RESPONSE;
    fit->response.delay_s = shape[KJ_DELAY];
    fit->response.lag_s = shape[KJ_LAG];
    fit->response.window_s = shape[KJ_WINDOW];
    fit->response.converter_hz = kj_converter_mean_hz(&best->converter);
    fit->response.snapshot_s = shape[KJ_SNAPSHOT];

    double squares = 0, trust = 0;
    for (size_t i = 0; i < model->count; i++) {
        double residual_w = survey->prediction.residual_w[i];

        squares += survey->whitener.steps[i].trust * residual_w * residual_w;
        trust += survey->whitener.steps[i].trust;
    }
    fit->residual_w = sqrt(squares / trust);
}

/* Readings that fall on a kernel alone may still say little about it, as when they keep step with
 * it. */
static void confirm_resolved(size_t columns, struct kj_fit *fit)
{
    for (size_t i = 0; i < columns; i++) {
        double squares = 0;
        for (size_t draw = 0; fit->columns[i].resolved && draw < fit->draw_count; draw++)
            squares += kj_square(fit->draws[draw * columns + i] - fit->columns[i].energy_j);
        fit->columns[i].resolved &=
            sqrt(squares / (double)fit->draw_count) < RESOLVED_DOUBT * fit->columns[i].energy_j;
    }
}

/* From the powers as reported, which hold their share of the residuals. */
static void predict_readings(const struct kj_model *model, const struct kj_explanation *best,
                             struct kj_fit *fit)
{
    struct kj_explanation billed = kj_explanation_copy(model, best);
    double idle_w = best->watts[kj_idle_index(model)];
    for (size_t slot = 0; slot < model->slot_count; slot++) {
        size_t column = model->column_of_slot[slot];
        billed.watts[slot] +=
            fit->columns[column].power_w - idle_w - kj_extra_w(model, best->watts, column);
    }
    struct kj_prediction prediction;
    kj_predict(model, &billed, &prediction);
    fit->predicted_w = KJ_NEW(double, model->count);
    for (size_t i = 0; i < model->count; i++)
        fit->predicted_w[i] = model->readings[i].watts - prediction.residual_w[i];
    kj_prediction_free(&prediction);
    kj_explanation_free(&billed);
}

void kj_conclude(const struct kj_model *model, const struct kj_explanation *best,
                 const struct kj_survey *survey, const struct kj_alternatives *alternatives,
                 struct kj_fit *fit)
{

    reserve(model->problem, fit);
    describe_readings(model, best, survey, fit);
    double *foreign_w = kj_find_unexplained(model, best, survey, fit);
    kj_apportion(model, best, survey, alternatives, foreign_w, fit);
    kj_find_shared(model, best, &survey->equations, fit);
    keep_possible(model, best, fit);
    balance(model, fit);
    confirm_resolved(model->problem->column_count, fit);
    predict_readings(model, best, fit);
    free(foreign_w);
}
