/* How the residuals scatter and drift, and the filter that makes them independent and equal. */
#pragma once

#include "analysis/fit/prediction.h"

enum { KJ_NOISE_STATES = 3 };

/* One reading's step of a Kalman filter. */
struct kj_whitening {
    double keep[KJ_NOISE_STATES], load[KJ_NOISE_STATES], gain[KJ_NOISE_STATES];
    double weight;
    double trust;    /* 1 for a punctual reading, less for a late one */
    double error_w2; /* variance that a sum of readings gains from this one, drift aside */
};

struct kj_whitener {
    struct kj_whitening *steps;
    double cost; /* -2 log likelihood of the residuals that it was made for */
};

void kj_noise_learn(const struct kj_model *model, const struct kj_prediction *prediction,
                    struct kj_explanation *explanation);

/* Readings that lie far out get little weight. Without a prediction, all get the same. */
struct kj_whitener kj_whitener_make(const struct kj_model *model,
                                    const struct kj_explanation *explanation,
                                    const struct kj_prediction *prediction);

/* Filters one reading's values of `width` series; `memory` starts as zeros, a row per state. */
void kj_whiten(const struct kj_whitening *step, double *row, size_t width, double *memory);

/* The share of a slow residual that is a change of gain, and not of idle power. */
double kj_noise_gain_share(const struct kj_model *model, const struct kj_explanation *explanation,
                           double active_w);
