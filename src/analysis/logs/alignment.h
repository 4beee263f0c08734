/* Puts saved logs on the clock of the kernels or, without kernels, of the first input. */
#pragma once

#include "record/recording.h"

struct kj_log_source {
    const char *name;
    size_t first_series, series_count;
    bool on_wall_clock;
    double offset_s; /* to add to its times; NAN to find it */
};

/* The logs' series come last in the recording, in this order. `rest_on_wall_clock` is about what
 * else it holds. Each move is told in a note and in the facts "offset_s:NAME" and "drift_ppm:NAME".
 * Fails, rather than guess, if a log cannot be placed beside the kernels or the recorded run. */
bool kj_align_logs(struct kj_recording *recording, struct kj_log_source *logs, size_t count,
                   bool rest_on_wall_clock, struct kj_error *error);
