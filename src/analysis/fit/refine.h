/* Improves one explanation until it is the best in its neighbourhood. */
#pragma once

#include "analysis/fit/posterior.h"

/* Starts the watts and their prior afresh for a model, keeping the shape. */
void kj_explanation_start(const struct kj_model *model, struct kj_explanation *explanation);

/* How far the shape lies from its priors. */
double kj_shape_cost(const struct kj_explanation *explanation);

/* Fits the watts alone, and returns the cost under this whitener. */
double kj_refine_watts(const struct kj_model *model, const struct kj_whitener *whitener,
                       struct kj_explanation *explanation);

/* Up to `steps` Gauss-Newton steps on shape and watts. Returns the cost under this whitener. */
double kj_refine_shape(const struct kj_model *model, const struct kj_whitener *whitener, int steps,
                       struct kj_explanation *explanation);

/* Fits the watts alone with even weights, so that none of them is taken for an outlier. */
void kj_refit_watts(const struct kj_model *model, struct kj_explanation *explanation);

/* Everything that is known around an explanation. */
struct kj_survey {
    struct kj_prediction prediction;
    struct kj_whitener whitener;
    struct kj_equations equations;
    struct kj_prior prior;
};

void kj_survey_make(const struct kj_model *model, const struct kj_explanation *explanation,
                    struct kj_survey *survey);
void kj_survey_free(struct kj_survey *survey);

/* Learns noise and shape in turn, and sets the explanation's cost. `kept`, unless NULL, receives
 * the survey of the result. */
void kj_refine(const struct kj_model *model, int most_steps, struct kj_explanation *explanation,
               struct kj_survey *kept);
