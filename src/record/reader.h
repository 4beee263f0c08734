/* Turns the bytes of a recording back into records, as they arrive and in fixed memory. */
#pragma once

#include "os/error.h"
#include "record/format.h"

struct kj_reader {
    /* Gets each chunk whose checksum holds; false means that its content is not sound. */
    bool (*take)(void *context, uint32_t stream, const uint8_t *payload, size_t size);
    void *context;
    uint64_t sound_bytes; /* the header and the chunks taken so far */
    size_t held;          /* bytes of the next one */
    uint8_t chunk[KJ_CHUNK_HEADER_SIZE + KJ_MAX_PAYLOAD];
};

void kj_reader_start(struct kj_reader *reader,
                     bool (*take)(void *, uint32_t, const uint8_t *, size_t), void *context);

/* Fails at the first damage, with the cause as a clause. Feed it nothing after that. */
bool kj_reader_feed(struct kj_reader *reader, const void *bytes, size_t size,
                    struct kj_error *error);

/* Hands a chunk's records to the sink, up to the first that is not sound. */
bool kj_decode(const uint8_t *payload, size_t size, const struct kj_sink *sink);
