/* Groups the kernels that the sensor cannot tell apart. */
#pragma once

#include "analysis/fit/equations.h"

/* Needs the fit's draws, and fills its group_of_family. */
void kj_find_shared(const struct kj_model *model, const struct kj_explanation *explanation,
                    const struct kj_equations *equations, struct kj_fit *fit);
