/* A long run is searched on its liveliest part only, so that the search costs the same whatever
 * the run's length. */
#pragma once

#include "analysis/fit/model.h"

/* The problem itself, if it is small enough. */
struct kj_fit_problem kj_excerpt_of(const struct kj_fit_problem *problem);

/* Carries an explanation of the excerpt over to the whole run. */
struct kj_explanation kj_extend_explanation(const struct kj_model *excerpt,
                                            const struct kj_explanation *found,
                                            const struct kj_model *whole);
