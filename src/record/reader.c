/* Finds and checks the chunks; decoder.c reads what is in them. */
#include "record/reader.h"

#include <inttypes.h>
#include <string.h>

void kj_reader_start(struct kj_reader *reader,
                     bool (*take)(void *, uint32_t, const uint8_t *, size_t), void *context)
{
    reader->take = take;
    reader->context = context;
    reader->sound_bytes = reader->held = 0;
}

static uint32_t payload_size(const struct kj_reader *reader)
{
    bool stated = reader->sound_bytes && reader->held >= KJ_CHUNK_HEADER_SIZE;
    return stated ? kj_load_u32(reader->chunk + 4) : 0;
}

static size_t bytes_missing(const struct kj_reader *reader)
{
    size_t header = reader->sound_bytes ? KJ_CHUNK_HEADER_SIZE : KJ_FILE_HEADER_SIZE + 0U;
    return header + payload_size(reader) - reader->held;
}

static bool check_file_header(const uint8_t *header, struct kj_error *error)
{
    if (memcmp(header, KJ_MAGIC, KJ_MAGIC_SIZE) != 0)
        return KJ_FAIL(error, "it is not a kerjoule recording");
    uint32_t version = kj_load_u32(header + KJ_MAGIC_SIZE);
    return version == KJ_FORMAT_VERSION ||
           KJ_FAIL(error, "its format has version %" PRIu32 ", which needs a newer kerjoule",
                   version);
}

static bool take_chunk(struct kj_reader *reader, struct kj_error *error)
{
    if (kj_load_u32(reader->chunk) != kj_crc32(reader->chunk + 4, reader->held - 4))
        return KJ_FAIL(error, "a checksum does not match");
    return reader->take(reader->context, kj_load_u32(reader->chunk + 8),
                        reader->chunk + KJ_CHUNK_HEADER_SIZE, payload_size(reader)) ||
           KJ_FAIL(error, "a record makes no sense");
}

bool kj_reader_feed(struct kj_reader *reader, const void *bytes, size_t size,
                    struct kj_error *error)
{
    for (size_t done = 0; done < size;) {
        size_t missing = bytes_missing(reader),
               step = missing < size - done ? missing : size - done;
        memcpy(reader->chunk + reader->held, (const char *)bytes + done, step);
        reader->held += step;
        done += step;
        if (payload_size(reader) > KJ_MAX_PAYLOAD)
            return KJ_FAIL(error, "a chunk claims an impossible size");
        if (bytes_missing(reader))
            continue;
        if (!(reader->sound_bytes ? take_chunk(reader, error)
                                  : check_file_header(reader->chunk, error)))
            return false;
        reader->sound_bytes += reader->held;
        reader->held = 0;
    }
    return true;
}
