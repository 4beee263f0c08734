/* What is believed about the unknowns before the readings are heard. */
#pragma once

#include "analysis/fit/equations.h"

/* A Gaussian cut off at bounds, for a step away from an explanation. */
struct kj_prior {
    size_t size;
    struct kj_belief *beliefs;
    double *precision;
    double log_determinant; /* of the precision */
};

/* `size` is that of the equations. */
void kj_prior_make(const struct kj_model *model, const struct kj_explanation *explanation,
                   size_t size, struct kj_prior *prior);
void kj_prior_free(struct kj_prior *prior);

/* -2 log density of a step, less a constant; NULL for no step. */
double kj_prior_cost(const struct kj_prior *prior, const double *step);

/* The belief in a kernel's power above idle: vague at first, then centred on the device's mean. */
void kj_kernel_prior_init(const struct kj_model *model, struct kj_explanation *explanation);
void kj_kernel_prior_learn(const struct kj_model *model, const struct kj_equations *equations,
                           struct kj_explanation *explanation);
