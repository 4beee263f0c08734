/* Small numerical tools. Matrices are square, full and row by row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Added to a value that fades, it keeps it from becoming subnormal, which is slow. */
#define KJ_NOT_SUBNORMAL 1e-60

static inline double kj_square(double x)
{
    return x * x;
}

static inline double kj_clamp(double x, double low, double high)
{
    return x > low ? (x < high ? x : high) : low;
}

double *kj_copy_numbers(const double *values, size_t count);
/* Leaves the values in their order. */
double kj_quantile(const double *values, size_t count, double share);

/* Seeded, so that a fit repeats. */
double kj_random_uniform(uint64_t *state);
double kj_random_normal(uint64_t *state);

/* Replaces a positive definite matrix by its factor, and returns its log determinant. */
double kj_factor(double *matrix, size_t size);
void kj_factor_solve(const double *factor, size_t size, double *vector);
void kj_factor_invert(double *factor, size_t size);
/* Turns independent unit normals into a draw whose precision is the factored matrix. */
void kj_factor_colour(const double *factor, size_t size, double *vector);
void kj_mirror_lower(double *matrix, size_t size);
