/* Turns an explanation into energies and their draws. */
#pragma once

#include "analysis/fit/refine.h"

void kj_attribute_energy(const struct kj_model *model, const struct kj_explanation *explanation,
                         const struct kj_survey *survey, struct kj_fit *fit);
