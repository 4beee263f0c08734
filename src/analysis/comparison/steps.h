/* What the parts of a comparison share. */
#pragma once

#include "analysis/comparison/comparison.h"
#include "analysis/comparison/spread.h"

/* How the instances of a region, or the launches of a kernel, took their time. */
struct kj_pace {
    int64_t count, seen;
    double first_s, rest_s;
    double size_sum; /* of a kernel's launches */
    bool warmed;     /* by instances before the selection */
    double batch_s, batch_amount;
    struct kj_mean batches;
};

/* runs.c */
void kj_forget_rows(struct kj_comparison *comparison);

/* checks.c */
void kj_check_fairness(struct kj_comparison *comparison, size_t side,
                       const struct kj_result *result, const struct kj_pace *regions,
                       const struct kj_pace *kernels);
void kj_check_coverage(struct kj_comparison *comparison);
