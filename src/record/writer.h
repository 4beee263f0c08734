/* Turns records into the bytes of a recording, in fixed memory. One thread at a time. */
#pragma once

#include "record/format.h"

struct kj_writer {
    bool (*output)(void *context, const void *bytes, size_t size);
    void *context;
    bool failed; /* once the output fails, nothing more is sent to it */
    size_t used;
    struct kj_delta_base base;
    uint8_t chunk[KJ_CHUNK_HEADER_SIZE + KJ_MAX_PAYLOAD];
};

/* Writes the file header. */
void kj_writer_start(struct kj_writer *writer, bool (*output)(void *, const void *, size_t),
                     void *context);

/* An output for a FILE *, which it flushes. */
bool kj_output_to_file(void *file, const void *bytes, size_t size);

void kj_write(struct kj_writer *writer, enum kj_record_type type, const void *record);
struct kj_sink kj_writer_sink(struct kj_writer *writer);

/* Sends what is buffered as a chunk. False if any output so far has failed. */
bool kj_writer_flush(struct kj_writer *writer);

/* Adds a chunk that another writer made, as part of the given stream. The writer's own is 0. */
void kj_writer_relay(struct kj_writer *writer, uint32_t stream, const uint8_t *payload,
                     size_t size);
