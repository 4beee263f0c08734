/* Decides where a log belongs in time, from what its stamps say and what its shape says. */
#pragma once

#include "analysis/logs/shape.h"

/* What the log's stamps say about the reference's clock. */
enum kj_clock_relation {
    KJ_CLOCKS_UNRELATED,
    KJ_CLOCKS_ALIKE, /* both count from some start, presumably the same */
    KJ_CLOCKS_WALL,  /* both are dates, perhaps of different time zones */
};

struct kj_placement {
    enum { KJ_UNPLACED, KJ_AS_STAMPED, KJ_BY_TIME_ZONE, KJ_BY_SHAPE } how;
    double offset_s;
    double correlation; /* near that offset */
    /* Offsets that the shape suggests but cannot prove, else NAN. */
    double suggested_s, rival_s;
};

struct kj_placement kj_place_log(const struct kj_shape *log, const struct kj_shape *reference,
                                 enum kj_clock_relation relation);

/* Of the shorter of the two, the share that lies within the other. */
double kj_shared_time(const struct kj_shape *log, const struct kj_shape *reference,
                      double offset_s);
