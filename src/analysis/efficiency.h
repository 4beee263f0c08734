/* Declared work, and what it cost. */
#pragma once

#include "analysis/result.h"

/* What `kerjoule report --flops` declares. */
struct kj_flops_claim {
    const char *kernel; /* a name or a shell pattern, up to kernel_length */
    int kernel_length;
    double flops; /* of one launch */
};

/* Reads KERNEL=N. */
bool kj_parse_flops(const char *text, struct kj_flops_claim *claim, struct kj_error *error);

/* Sets the work of the kernels that the claims name, and that of the whole run. Regions that
 * declared no flops get those of their kernels. */
void kj_count_work(struct kj_result *result, const char *const *claims, size_t claim_count);

struct kj_estimate {
    double value, low, high;
};

/* All from one time and one energy. NAN where that kind of work was not declared. */
struct kj_efficiency {
    double flops_per_s, bytes_per_s, items_per_s;
    struct kj_estimate flops_per_j, j_per_byte, j_per_item;
};

/* For work that was done within tally->known_s. */
struct kj_efficiency kj_efficiency_of(const struct kj_tally *tally, struct kj_work work);

/* The time that its energy is that of, or without a sensor all of it. */
static inline double kj_covered_s(const struct kj_tally *tally)
{
    return tally->known_s > 0 ? tally->known_s : tally->time_s;
}

/* How many of its launches its energy is that of. */
double kj_covered_launches(const struct kj_tally *tally);

/* The run as one tally. */
struct kj_tally kj_total_tally(const struct kj_result *result);

static inline bool kj_has_work(struct kj_work work)
{
    return work.flops > 0 || work.bytes > 0 || work.items > 0;
}
