#pragma once

#include <stddef.h>

void kj_sort_values(double *values, size_t count);

/* Interpolated; NAN for none. */
double kj_sorted_quantile(const double *sorted, size_t count, double share);

/* Sorts the values. */
double kj_median(double *values, size_t count);
