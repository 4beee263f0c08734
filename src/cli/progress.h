/* A percentage on a terminal, for work that turns out to take over a second. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct kj_progress {
    const char *task;
    int64_t next_ns;
    bool shown;
};

struct kj_progress kj_progress_start(const char *task);
/* `done` runs from 0 to 1, or is NAN if there is no telling. */
void kj_progress_show(struct kj_progress *progress, double done);
void kj_progress_end(struct kj_progress *progress);
