/* Turns one explanation into the columns' energies. */
#pragma once

#include "analysis/fit/alternatives.h"
#include "analysis/fit/refine.h"

/* Fills the fit's columns, draw_count draws, idle power and covariates, for which it has room.
 * `foreign_w` is, per reading, the part that no kernel is billed for. */
void kj_apportion(const struct kj_model *model, const struct kj_explanation *explanation,
                  const struct kj_survey *survey, const struct kj_alternatives *alternatives,
                  const double *foreign_w, struct kj_fit *fit);
