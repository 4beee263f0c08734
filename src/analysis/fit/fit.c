#include "analysis/fit/fit.h"

#include "analysis/fit/energy.h"
#include "analysis/fit/numbers.h"
#include "analysis/fit/search.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

bool kj_fit_power(const struct kj_fit_problem *problem, struct kj_fit *fit, struct kj_error *error)
{
    *fit = (struct kj_fit){0};
    if (!problem->reading_count)
        return KJ_FAIL(error, "the sensor gave no readings");
    struct kj_model model;
    kj_model_init(&model, problem, 256);
    struct kj_explanation best = kj_search_response(&model);
    struct kj_survey survey;
    kj_survey_make(&model, &best, &survey);

    fit->columns = KJ_NEW(struct kj_column_fit, problem->column_count);
    fit->covariates = KJ_NEW(struct kj_covariate_fit, problem->covariate_count);
    kj_attribute_energy(&model, &best, &survey, fit);
    size_t families = 0;
    for (size_t i = 0; i < problem->column_count; i++)
        families =
            problem->columns[i].family >= families ? problem->columns[i].family + 1 : families;
    fit->group_of_family = KJ_NEW(uint32_t, families);
    for (size_t i = 0; i < families; i++)
        fit->group_of_family[i] = KJ_NONE;
    fit->response =
        (struct kj_response){best.shape[KJ_DELAY], best.shape[KJ_LAG], best.shape[KJ_WINDOW], 0, 0};
    fit->predicted_w = KJ_NEW(double, model.count);
    for (size_t i = 0; i < model.count; i++) {
        fit->predicted_w[i] = problem->readings[i].watts - survey.prediction.residual_w[i];
        fit->residual_w += kj_square(survey.prediction.residual_w[i]) / (double)model.count;
    }
    fit->residual_w = sqrt(fit->residual_w);
    kj_survey_free(&survey);
    kj_explanation_free(&best);
    kj_model_free(&model);
    return true;
}

void kj_fit_free(struct kj_fit *fit)
{
    free(fit->columns);
    free(fit->draws);
    free(fit->group_of_family);
    free(fit->covariates);
    free(fit->predicted_w);
    free(fit->unexplained);
    *fit = (struct kj_fit){0};
}
