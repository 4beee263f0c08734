/* The normal equations for a step away from an explanation. The unknowns are its watts and, if the
 * prediction has slopes, its shape and its converter's knots. */
#pragma once

#include "analysis/fit/noise.h"

struct kj_equations {
    size_t size;
    double *matrix, *vector;
    double squares; /* of the whitened residuals */

    /* Kept only on request: */
    double *pulls; /* the vector's part from each stretch of the run */
    size_t stretch_count;
    double *coarse; /* per group of readings: the mean unwhitened row, then the residual */
    size_t group_count, group_size;
};

void kj_equations_build(const struct kj_model *model, const struct kj_explanation *explanation,
                        const struct kj_prediction *prediction, const struct kj_whitener *whitener,
                        bool detailed, struct kj_equations *equations);
void kj_equations_free(struct kj_equations *equations);
