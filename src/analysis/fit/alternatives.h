/* What the kernels' powers would be under other responses that fit nearly as well. */
#pragma once

#include "analysis/fit/refine.h"
#include "analysis/fit/rivals.h"

struct kj_alternatives {
    size_t count, column_count;
    double *shares;    /* they add up to 1 */
    double *changes_w; /* per alternative and column, from the best explanation */
};

/* The survey is that of the best rival. */
struct kj_alternatives kj_alternatives_of(const struct kj_model *model,
                                          const struct kj_rivals *rivals,
                                          const struct kj_survey *survey);

/* The same without fitting again, for runs too large for that: it follows the survey's slopes. */
struct kj_alternatives kj_linear_alternatives(const struct kj_model *model,
                                              const struct kj_survey *survey);

/* The changes of the alternative that lies at `place`, from 0 to 1, among all by their shares. */
const double *kj_alternative_at(const struct kj_alternatives *alternatives, double place);
double kj_mean_change_w(const struct kj_alternatives *alternatives, size_t column);
void kj_alternatives_free(struct kj_alternatives *alternatives);
