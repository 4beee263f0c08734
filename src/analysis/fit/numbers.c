#include "analysis/fit/numbers.h"

#include "analysis/statistics.h"
#include "os/memory.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

double *kj_copy_numbers(const double *values, size_t count)
{
    return memcpy(KJ_NEW(double, count), values, count * sizeof *values);
}

double kj_quantile(const double *values, size_t count, double share)
{
    double *sorted = kj_copy_numbers(values, count);
    kj_sort_values(sorted, count);
    double value = kj_sorted_quantile(sorted, count, share);
    free(sorted);
    return value;
}

/* SplitMix64. */
double kj_random_uniform(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return ((double)((bits ^ bits >> 31) >> 12) + 0.5) * 0x1p-52;
}

double kj_random_normal(uint64_t *state)
{
    double radius = sqrt(-2 * log(kj_random_uniform(state)));
    return radius * cos(2 * M_PI * kj_random_uniform(state));
}

/* The lower triangle by rows is LAPACK's upper one by columns. */
double kj_factor(double *matrix, size_t size)
{
    lapack_int n = (lapack_int)size;
    double *original = kj_copy_numbers(matrix, size * size);
    /* Rounding can spoil a matrix whose columns nearly repeat; a heavier diagonal mends it. */
    for (int digits = 13; digits > 0 && LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', n, matrix, n);
         digits -= 2) {
        memcpy(matrix, original, size * size * sizeof *matrix);
        for (size_t i = 0; i < size; i++)
            matrix[i * size + i] *= 1 + pow(10, -digits);
    }
    free(original);
    double log_determinant = 0;
    for (size_t i = 0; i < size; i++)
        log_determinant += 2 * log(matrix[i * size + i]);
    return log_determinant;
}

void kj_factor_solve(const double *factor, size_t size, double *vector)
{
    int n = (int)size;
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, factor, n, vector, 1);
    kj_factor_colour(factor, size, vector);
}

void kj_factor_colour(const double *factor, size_t size, double *vector)
{
    int n = (int)size;
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, n, factor, n, vector, 1);
}

void kj_factor_invert(double *factor, size_t size)
{
    LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'U', (lapack_int)size, factor, (lapack_int)size);
    kj_mirror_lower(factor, size);
}

void kj_mirror_lower(double *matrix, size_t size)
{
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < i; j++)
            matrix[j * size + i] = matrix[i * size + j];
}
