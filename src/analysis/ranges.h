/* Sets of times, as ranges in order and apart. */
#pragma once

#include "analysis/fit/fit.h"

struct kj_ranges {
    struct kj_time_range *items;
    size_t count;
};

/* Ranges may be added in any order, as long as kj_ranges_merge follows. Empty ones are dropped. */
void kj_ranges_add(struct kj_ranges *ranges, double from_s, double to_s);
void kj_ranges_merge(struct kj_ranges *ranges);

/* How much of a stretch the ranges cover. */
double kj_ranges_overlap_s(const struct kj_ranges *ranges, double from_s, double to_s);

/* What the ranges leave of a window; release its items with free. */
struct kj_ranges kj_ranges_outside(const struct kj_ranges *ranges, struct kj_time_range window);
