/* Makes the result from the explanations that are left. */
#pragma once

#include "analysis/fit/rivals.h"

void kj_conclude(const struct kj_model *model, const struct kj_rivals *rivals, struct kj_fit *fit);
