/* What an explanation expects each reading to be, and how that moves with its shape. */
#pragma once

#include "analysis/fit/model.h"

/* Arrays hold one value per reading. */
struct kj_prediction {
    double *tracks;   /* track after track, as the sensor sees them */
    double *active_w; /* the part drawn by kernels and covariates */
    double *residual_w;
    /* Of the prediction, for each part of the shape and then for the converter's phase; or NULL. */
    double *slopes;
};

void kj_predict(const struct kj_model *model, const struct kj_explanation *explanation,
                struct kj_prediction *prediction);
void kj_predict_slopes(const struct kj_model *model, const struct kj_explanation *explanation,
                       struct kj_prediction *prediction);
void kj_prediction_free(struct kj_prediction *prediction);
