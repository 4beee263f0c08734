#pragma once

#include "record/recording.h"

/* Drops every sensor of energy but those with one of these names or labels, as if `run --sensor`
 * had named them. With no names it drops nothing. */
bool kj_keep_sensors(struct kj_recording *recording, const char *const *names, size_t count,
                     struct kj_error *error);
