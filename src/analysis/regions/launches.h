/* Which launches a region issued, and which ran during some stretches of time. */
#pragma once

#include "analysis/result.h"

/* What some launches add up to in each size row. Only rows that are listed hold anything. */
struct kj_size_sums {
    struct kj_tally *of_size;
    uint32_t *listed;
    size_t count;
};

struct kj_launch_index;

struct kj_launch_index *kj_launch_index_new(const struct kj_result *result);
void kj_launch_index_free(struct kj_launch_index *index);

/* Adds the launches that a region issued, unless it has added them under this mark before, and
 * returns when the region and they had ended. Marks start at 1. */
double kj_sum_issued(struct kj_launch_index *index, const struct kj_region *region, uint32_t mark,
                     struct kj_size_sums *sums);

/* How many of the launches added so far were placed by their start, for want of a time of issue. */
size_t kj_unissued_count(const struct kj_launch_index *index);

/* Adds the known_s of whatever ran within the ranges, and sets how long each sensor's devices were
 * busy there. */
void kj_sum_running(const struct kj_launch_index *index, const struct kj_ranges *ranges,
                    struct kj_size_sums *sums, double *busy_s);

struct kj_size_sums kj_size_sums_new(const struct kj_result *result);
void kj_size_sums_clear(struct kj_size_sums *sums);
void kj_size_sums_free(struct kj_size_sums *sums);

/* The part of a size row that some of its launches make up. */
struct kj_portion kj_portion_of(const struct kj_result *result, const struct kj_size_sums *sums,
                                uint32_t size);

static inline uint32_t kj_device_of_size(const struct kj_result *result, uint32_t size)
{
    return result->kernels[result->sizes[size].kernel].device;
}
