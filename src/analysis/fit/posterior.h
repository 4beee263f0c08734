/* Combines the equations with the prior, within its bounds. */
#pragma once

#include "analysis/fit/prior.h"

struct kj_posterior {
    size_t size;
    double *step;   /* its mode or its mean */
    double *factor; /* of its precision */
    double cost;    /* of the mode: squares and prior */
    double occam;   /* twice the log of how far the readings narrow the prior */
};

/* The most likely step. */
void kj_posterior_mode(const struct kj_equations *equations, const struct kj_prior *prior,
                       struct kj_posterior *posterior);

/* A Gaussian with the mean and spread of the bounded posterior. The noise's variance is taken to
 * be `inflation` times what the equations assume. */
void kj_posterior_spread(const struct kj_equations *equations, const struct kj_prior *prior,
                         double inflation, struct kj_posterior *posterior);

/* Writes draw number `index` of the offsets from the step. An odd one mirrors the one before it,
 * which steadies means and quantiles. Unknowns before `first` only follow the others. */
void kj_posterior_draw(const struct kj_posterior *posterior, size_t first, size_t index,
                       uint64_t *seed, double *offsets);

/* How much more the powers scatter from stretch to stretch of the run than the noise model
 * expects, and at least what few readings call for. Needs detailed equations. */
double kj_noise_inflation(const struct kj_model *model, const struct kj_equations *equations,
                          const struct kj_prior *prior);
void kj_posterior_free(struct kj_posterior *posterior);
