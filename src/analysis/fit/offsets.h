/* Looks for a plain shift between launches and readings, such as a log's own clock causes. */
#pragma once

#include "analysis/fit/model.h"

#define KJ_LONGEST_OFFSET_S 1.5

struct kj_offset {
    double delay_s, window_s; /* a response with that shift */
    double squares;
};

/* The shifts that explain the readings best, each an optimum of its own. Returns how many. */
size_t kj_find_offsets(const struct kj_model *model, struct kj_offset *offsets, size_t most);
