#include "report/tracks.h"

#include "os/memory.h"

#include <stdlib.h>
#include <uthash.h>

enum { SEARCHED = 32 };

struct track {
    uint32_t id;
    int64_t *open_ends_ns;
    size_t depth, deepest;
};

struct kj_source_tracks {
    struct kj_track_source source;
    struct track *tracks;
    size_t count, turn;
    UT_hash_handle hh;
};

static bool place(struct track *track, int64_t start_ns, int64_t end_ns, bool may_nest)
{
    while (track->depth && track->open_ends_ns[track->depth - 1] <= start_ns)
        track->depth--;
    if (track->depth && !(may_nest && end_ns <= track->open_ends_ns[track->depth - 1]))
        return false;
    if (track->depth == track->deepest)
        *KJ_APPEND(track->open_ends_ns, track->deepest) = 0;
    track->open_ends_ns[track->depth++] = end_ns;
    return true;
}

struct kj_placement kj_place_slice(struct kj_tracks *tracks, struct kj_track_source source,
                                   int64_t start_ns, int64_t end_ns, bool may_nest)
{
    struct kj_source_tracks *own;
    HASH_FIND(hh, tracks->sources, &source, sizeof source, own);
    if (!own) {
        own = KJ_NEW(struct kj_source_tracks, 1);
        own->source = source;
        HASH_ADD(hh, tracks->sources, source, sizeof source, own);
    }
    for (size_t i = 0; i < own->count && i <= SEARCHED; i++) {
        /* Further tracks take turns, so that the search stays short. */
        size_t at = i < SEARCHED ? i : i + own->turn++ % (own->count - i);
        if (place(&own->tracks[at], start_ns, end_ns, may_nest))
            return (struct kj_placement){own->tracks[at].id, false, at == 0};
    }
    struct track *track = KJ_APPEND(own->tracks, own->count);
    track->id = ++tracks->count;
    place(track, start_ns, end_ns, may_nest);
    return (struct kj_placement){track->id, true, own->count == 1};
}

void kj_tracks_free(struct kj_tracks *tracks)
{
    for (struct kj_source_tracks *own = tracks->sources; own; own = own->hh.next) {
        for (size_t i = 0; i < own->count; i++)
            free(own->tracks[i].open_ends_ns);
        free(own->tracks);
    }
    KJ_FREE_TABLE(tracks->sources);
}
