#pragma once

#include "record/recording.h"

/* Reads a recording's file into an empty recording, with time 0 at the program's start. Everything
 * before any damage is kept, and a note names the damage. */
bool kj_recording_load(struct kj_recording *recording, const char *path, struct kj_error *error);

/* Whether it is within the limits of docs/limits.md. If not, `excess` is "more than ...". */
bool kj_recording_fits(const struct kj_recording *recording, size_t machines,
                       struct kj_error *excess);
