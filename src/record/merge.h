#pragma once

#include "record/recording.h"

/* Loads the recordings of one job's ranks into an empty recording, as if it had been one run: a
 * sensor that several ranks read is there once. Fails for recordings of different runs. */
bool kj_recording_load_all(struct kj_recording *recording, const char *const *paths, size_t count,
                           struct kj_error *error);
