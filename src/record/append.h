/* Moves one rank's recording into the merged one. Both have the same time 0 already, and ranks come
 * node by node, in the order of their starts. */
#pragma once

#include "record/recording.h"

/* What is left of `part` still has to be freed. */
void kj_recording_append(struct kj_recording *whole, struct kj_recording *part,
                         struct kj_rank rank);

/* Its sensors and their gaps; clocks must have been moved, with `first_clock` their new start. */
void kj_append_series(struct kj_recording *whole, struct kj_recording *part, struct kj_rank rank,
                      uint32_t first_clock);
