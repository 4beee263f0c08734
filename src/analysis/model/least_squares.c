#include "analysis/model/least_squares.h"

#include "analysis/fit/numbers.h"

#include <math.h>
#include <string.h>

static const double RIDGE = 1e-6;

void kj_squares_add_row(struct kj_squares *squares, const double terms[KJ_MOST_TERMS], double value,
                        double weight)
{
    for (size_t i = 0; i < KJ_MOST_TERMS; i++) {
        for (size_t j = 0; j < KJ_MOST_TERMS; j++)
            squares->products[i][j] += weight * terms[i] * terms[j];
        squares->moments[i] += weight * terms[i] * value;
    }
    squares->total += weight * value * value;
}

void kj_squares_add(struct kj_squares *squares, const struct kj_squares *other)
{
    for (size_t i = 0; i < KJ_MOST_TERMS; i++) {
        for (size_t j = 0; j < KJ_MOST_TERMS; j++)
            squares->products[i][j] += other->products[i][j];
        squares->moments[i] += other->moments[i];
    }
    squares->total += other->total;
}

/* Returns the sum of squared errors, or infinity if a factor is not positive. */
static double solve_subset(const struct kj_squares *squares, unsigned subset, double *factors)
{
    size_t terms[KJ_MOST_TERMS], count = 0;
    for (size_t i = 0; i < KJ_MOST_TERMS; i++)
        if (subset >> i & 1)
            terms[count++] = i;
    double matrix[KJ_MOST_TERMS * KJ_MOST_TERMS], vector[KJ_MOST_TERMS];
    for (size_t i = 0; i < count; i++) {
        if (!(squares->products[terms[i]][terms[i]] > 0))
            return INFINITY;
        for (size_t j = 0; j < count; j++)
            matrix[i * count + j] = squares->products[terms[i]][terms[j]] * (1 + RIDGE * (i == j));
        vector[i] = squares->moments[terms[i]];
    }
    kj_factor(matrix, count);
    kj_factor_solve(matrix, count, vector);
    for (size_t i = 0; i < count; i++)
        if (!((factors[terms[i]] = vector[i]) > 0))
            return INFINITY;
    return squares->total - kj_sum_terms(factors, squares->moments, subset);
}

/* With so few terms, trying every subset is exact and quick. */
double kj_squares_solve(const struct kj_squares *squares, unsigned allowed,
                        double factors[KJ_MOST_TERMS])
{
    double least = squares->total;
    memset(factors, 0, KJ_MOST_TERMS * sizeof *factors);
    for (unsigned subset = allowed; subset; subset = (subset - 1) & allowed) {
        double trial[KJ_MOST_TERMS] = {0}, errors = solve_subset(squares, subset, trial);
        if (errors < least) {
            least = errors;
            memcpy(factors, trial, sizeof trial);
        }
    }
    return least;
}

double kj_sum_terms(const double factors[KJ_MOST_TERMS], const double terms[KJ_MOST_TERMS],
                    unsigned chosen)
{
    double sum = 0;
    for (size_t i = 0; i < KJ_MOST_TERMS; i++)
        sum += chosen >> i & 1 ? factors[i] * terms[i] : 0;
    return sum;
}
