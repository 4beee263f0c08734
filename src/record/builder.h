/* Collects records into a recording in memory. For the command alone. */
#pragma once

#include "record/recording.h"

struct kj_builder;

/* Times in the recording count from origin_ns on the host's clock; for 0, from the first seen. */
struct kj_builder *kj_builder_new(struct kj_recording *recording, int64_t origin_ns);
void kj_builder_free(struct kj_builder *builder);

/* Takes records of the given stream, until a sink for another is asked for. */
struct kj_sink kj_builder_sink(struct kj_builder *builder, uint32_t stream);

/* False once a record has named something that was never described; later ones are ignored. */
bool kj_builder_is_sound(const struct kj_builder *builder);
