/* The mean of repeated values, and how sure it is. It allocates nothing, so the library uses it. */
#pragma once

#include <math.h>
#include <stddef.h>

struct kj_mean {
    size_t count;
    double value;
    double squares; /* of the differences from it */
};

static inline void kj_mean_add(struct kj_mean *mean, double value)
{
    double difference = value - mean->value;
    mean->value += difference / (double)++mean->count;
    mean->squares += difference * (value - mean->value);
}

/* Half the width of its 95 % interval, by Student's t; NAN for fewer than two values. */
static inline double kj_mean_reach(const struct kj_mean *mean)
{
    static const double first_t[] = {12.71, 4.303, 3.182, 2.776};
    if (mean->count < 2)
        return NAN;
    double freedom = (double)mean->count - 1;
    double t =
        freedom <= 4 ? first_t[mean->count - 2] : 1.96 + 2.37 / freedom + 3.4 / (freedom * freedom);
    return t * sqrt(mean->squares / freedom / (double)mean->count);
}
