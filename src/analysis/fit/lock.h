/* Locks a smooth explanation to the clock of the sensor's converter. */
#pragma once

#include "analysis/fit/rivals.h"

/* Adds the locked explanations that clearly beat the best of the rivals. */
void kj_lock_converter(const struct kj_model *model, struct kj_rivals *rivals);

/* Follows a converter of known rate through a whole run. The explanation brings the shape found
 * with that converter, and watts and noise fitted without it. */
void kj_relock_converter(const struct kj_model *model, double hz,
                         struct kj_explanation *explanation);
