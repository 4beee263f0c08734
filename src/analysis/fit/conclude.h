/* Makes the result from the best explanation and its alternatives. */
#pragma once

#include "analysis/fit/alternatives.h"

void kj_conclude(const struct kj_model *model, const struct kj_explanation *best,
                 const struct kj_survey *survey, const struct kj_alternatives *alternatives,
                 struct kj_fit *fit);
