#include "analysis/statistics.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void kj_sort_values(double *values, size_t count)
{
    if (count > 1)
        qsort(values, count, sizeof *values, ascending);
}

double kj_sorted_quantile(const double *sorted, size_t count, double share)
{
    if (!count)
        return NAN;
    double position = share * (double)(count - 1);
    size_t below = (size_t)position, above = below + 1 < count ? below + 1 : below;
    return sorted[below] + (sorted[above] - sorted[below]) * (position - (double)below);
}

double kj_median(double *values, size_t count)
{
    kj_sort_values(values, count);
    return kj_sorted_quantile(values, count, 0.5);
}
