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

/* How much more the powers scatter from stretch to stretch of the run than the noise model
 * expects, and at least what few readings call for. Needs detailed equations. */
double kj_noise_inflation(const struct kj_model *model, const struct kj_equations *equations,
                          const struct kj_prior *prior);
void kj_posterior_free(struct kj_posterior *posterior);
