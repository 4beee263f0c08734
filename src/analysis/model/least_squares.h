/* Least squares for a few terms, none of which can be negative. */
#pragma once

#include <stddef.h>

enum { KJ_MOST_TERMS = 6, KJ_ALL_TERMS = (1 << KJ_MOST_TERMS) - 1 };

/* Start from zero. Terms that a problem lacks stay zero in every row. */
struct kj_squares {
    double products[KJ_MOST_TERMS][KJ_MOST_TERMS];
    double moments[KJ_MOST_TERMS];
    double total;
};

void kj_squares_add_row(struct kj_squares *squares, const double terms[KJ_MOST_TERMS], double value,
                        double weight);
void kj_squares_add(struct kj_squares *squares, const struct kj_squares *other);

/* Uses the terms whose bits are in `allowed`, and returns the sum of squared errors. Terms that the
 * rows cannot tell apart share evenly. */
double kj_squares_solve(const struct kj_squares *squares, unsigned allowed,
                        double factors[KJ_MOST_TERMS]);

/* Over the terms whose bits are in `chosen`. */
double kj_sum_terms(const double factors[KJ_MOST_TERMS], const double terms[KJ_MOST_TERMS],
                    unsigned chosen);
