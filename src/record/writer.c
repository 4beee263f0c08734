#include "record/writer.h"

#include <stdio.h>
#include <string.h>

/* Leaves room for the largest record, which has two texts. */
enum { FLUSH_AT = 32 * 1024, MAX_SIZE_BYTES = 3 };

static uint8_t *put_unsigned(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static uint8_t *put_difference(uint8_t *at, int64_t value, int64_t base)
{
    uint64_t difference = (uint64_t)value - (uint64_t)base;
    return put_unsigned(at, difference << 1 ^ (0 - (difference >> 63)));
}

static uint8_t *put_text(uint8_t *at, const char *text, size_t limit)
{
    size_t length = text ? strnlen(text, limit) : 0;
    if (length)
        memcpy(at, text, length);
    at[length] = 0;
    return at + length + 1;
}

static uint8_t *put_field(uint8_t *at, const struct kj_field *field, const void *value)
{
    uint64_t bits;
    switch (field->type) {
    case KJ_FIELD_U32:
        return put_unsigned(at, *(const uint32_t *)value);
    case KJ_FIELD_I64:
        return put_difference(at, *(const int64_t *)value, 0);
    case KJ_FIELD_F64:
        /* Round numbers end in zero bytes, which the swap turns into a short integer. */
        memcpy(&bits, value, sizeof bits);
        return put_unsigned(at, __builtin_bswap64(bits));
    case KJ_FIELD_CHARS:
        return put_text(at, value, field->limit - 1);
    default:
        return put_text(at, *(const char *const *)value, KJ_MAX_TEXT);
    }
}

static uint8_t *put_fields(uint8_t *at, enum kj_record_type type, const void *record)
{
    *at++ = (uint8_t)type;
    uint8_t *body = at + MAX_SIZE_BYTES, *end = body;
    for (const struct kj_field *field = kj_fields_of(type); field->type; field++)
        end = put_field(end, field, (const char *)record + field->offset);
    size_t size = (size_t)(end - body);
    at = put_unsigned(at, size);
    memmove(at, body, size);
    return at + size;
}

static uint8_t *put_reading(uint8_t *at, struct kj_delta_base *base,
                            const struct kj_reading_record *reading)
{
    *at++ = KJ_RECORD_READING | (reading->failed ? KJ_READING_FAILED : 0);
    at = put_unsigned(at, reading->sensor);
    at = put_difference(at, reading->time_ns, base->reading_time_ns);
    base->reading_time_ns = reading->time_ns;
    if (reading->failed)
        return at;
    int64_t *previous = kj_previous_raw(base, reading->sensor);
    at = put_difference(at, reading->raw, *previous);
    *previous = reading->raw;
    return at;
}

static uint8_t *put_launch(uint8_t *at, struct kj_launch_record *previous,
                           const struct kj_launch_record *launch)
{
    bool moved = launch->queue != previous->queue || launch->thread != previous->thread;
    *at++ = KJ_RECORD_LAUNCH | (moved ? KJ_LAUNCH_MOVED : 0) |
            (launch->issued_ns ? KJ_LAUNCH_ISSUED : 0);
    at = put_unsigned(at, launch->kind);
    at = put_difference(at, launch->start_ns, previous->end_ns);
    at = put_difference(at, launch->end_ns, launch->start_ns);
    previous->end_ns = launch->end_ns;
    if (moved) {
        at = put_difference(at, launch->queue, previous->queue);
        at = put_difference(at, launch->thread, previous->thread);
        previous->queue = launch->queue;
        previous->thread = launch->thread;
    }
    if (launch->issued_ns) {
        at = put_difference(at, launch->issued_ns, previous->issued_ns);
        previous->issued_ns = launch->issued_ns;
    }
    return at;
}

static uint8_t *put_region(uint8_t *at, struct kj_region_record *previous,
                           const struct kj_region_record *region)
{
    if (region->work.flops != 0 || region->work.bytes != 0 || region->work.items != 0)
        return put_fields(at, KJ_RECORD_REGION, region);
    *at++ = KJ_RECORD_REGION | KJ_REGION_BRIEF;
    at = put_unsigned(at, region->name);
    at = put_difference(at, region->thread, previous->thread);
    at = put_difference(at, region->begin_ns, previous->begin_ns);
    previous->thread = region->thread;
    previous->begin_ns = region->begin_ns;
    return put_difference(at, region->duration_ns, 0);
}

static void output(struct kj_writer *writer, const void *bytes, size_t size)
{
    writer->failed = writer->failed || !writer->output(writer->context, bytes, size);
}

static void send_chunk(struct kj_writer *writer, uint32_t stream)
{
    if (!writer->used)
        return;
    size_t size = KJ_CHUNK_HEADER_SIZE + writer->used;
    kj_store_u32(writer->chunk + 4, (uint32_t)writer->used);
    kj_store_u32(writer->chunk + 8, stream);
    kj_store_u32(writer->chunk, kj_crc32(writer->chunk + 4, size - 4));
    output(writer, writer->chunk, size);
    writer->used = 0;
    writer->base = (struct kj_delta_base){0};
}

void kj_writer_start(struct kj_writer *writer, bool (*to)(void *, const void *, size_t),
                     void *context)
{
    memset(writer, 0, offsetof(struct kj_writer, chunk));
    writer->output = to;
    writer->context = context;
    uint8_t header[KJ_FILE_HEADER_SIZE] = KJ_MAGIC;
    kj_store_u32(header + KJ_MAGIC_SIZE, KJ_FORMAT_VERSION);
    output(writer, header, sizeof header);
}

bool kj_output_to_file(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size && fflush(file) == 0;
}

void kj_write(struct kj_writer *writer, enum kj_record_type type, const void *record)
{
    uint8_t *payload = writer->chunk + KJ_CHUNK_HEADER_SIZE, *at = payload + writer->used;
    if (type == KJ_RECORD_LAUNCH)
        at = put_launch(at, &writer->base.launch, record);
    else if (type == KJ_RECORD_READING)
        at = put_reading(at, &writer->base, record);
    else if (type == KJ_RECORD_REGION)
        at = put_region(at, &writer->base.region, record);
    else
        at = put_fields(at, type, record);
    writer->used = (size_t)(at - payload);
    if (writer->used >= FLUSH_AT)
        send_chunk(writer, 0);
}

static void put(void *writer, enum kj_record_type type, const void *record)
{
    kj_write(writer, type, record);
}

struct kj_sink kj_writer_sink(struct kj_writer *writer)
{
    return (struct kj_sink){put, writer};
}

bool kj_writer_flush(struct kj_writer *writer)
{
    send_chunk(writer, 0);
    return !writer->failed;
}

void kj_writer_relay(struct kj_writer *writer, uint32_t stream, const uint8_t *payload, size_t size)
{
    send_chunk(writer, 0);
    memcpy(writer->chunk + KJ_CHUNK_HEADER_SIZE, payload, size);
    writer->used = size;
    send_chunk(writer, stream);
}
