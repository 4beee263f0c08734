/* Puts slices of time on tracks. Trace viewers drop a slice that partly overlaps another on its
 * track, and draw one that lies inside another as its child. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Start it zeroed. */
struct kj_tracks {
    struct kj_source_tracks *sources;
    uint32_t count;
};

/* A queue or a thread, which gets as many tracks as it needs. */
struct kj_track_source {
    uint32_t heading, pid, number;
};

struct kj_placement {
    uint32_t id; /* from 1 */
    bool is_new, is_first;
};

/* A source's slices must come in the order of their starts, the outer before the inner. */
struct kj_placement kj_place_slice(struct kj_tracks *tracks, struct kj_track_source source,
                                   int64_t start_ns, int64_t end_ns, bool may_nest);
void kj_tracks_free(struct kj_tracks *tracks);
