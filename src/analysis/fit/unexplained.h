/* Finds stretches whose readings the kernels do not explain. */
#pragma once

#include "analysis/fit/refine.h"

/* Lists them in the fit. Returns, per reading, the excess that looks like another process's. */
double *kj_find_unexplained(const struct kj_model *model, const struct kj_explanation *explanation,
                            const struct kj_survey *survey, struct kj_fit *fit);
