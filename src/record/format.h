/* What the writer and the reader agree on. docs/recording.md is the specification. */
#pragma once

#include "record/records.h"

#include <stddef.h>

#define KJ_MAGIC "KERJOULE"

enum {
    KJ_FORMAT_VERSION = 1,
    KJ_MAGIC_SIZE = 8,
    KJ_FILE_HEADER_SIZE = 12,  /* magic, version */
    KJ_CHUNK_HEADER_SIZE = 12, /* checksum, payload size, stream */
    KJ_MAX_PAYLOAD = 128 * 1024,
    KJ_MAX_TEXT = 32 * 1024, /* longer texts are cut */
};

/* Flags in the type byte of readings, launches and regions. */
enum {
    KJ_TYPE_MASK = 0x3f,
    KJ_READING_FAILED = 0x40,
    KJ_LAUNCH_MOVED = 0x40,  /* its queue and thread follow */
    KJ_LAUNCH_ISSUED = 0x80, /* its time of issue follows */
    KJ_REGION_BRIEF = 0x40,  /* it has no work, and is stored as differences */
};

/* Those three are stored as differences from these, which each chunk starts at zero. */
struct kj_delta_base {
    struct kj_launch_record launch;
    struct kj_region_record region;
    int64_t reading_time_ns;
    int64_t raw[64]; /* by sensor id, modulo the size */
};

static inline int64_t *kj_previous_raw(struct kj_delta_base *base, uint32_t sensor)
{
    return &base->raw[sensor % (sizeof base->raw / sizeof *base->raw)];
}

/* Every other record is its struct's fields, in order. */
struct kj_field {
    enum {
        KJ_FIELD_END,
        KJ_FIELD_U32,
        KJ_FIELD_I64,
        KJ_FIELD_F64,
        KJ_FIELD_CHARS,
        KJ_FIELD_TEXT
    } type;
    uint16_t offset;
    uint16_t limit; /* the size of a char array, or the number of an enum's values */
};

/* NULL for a type that this release does not know. */
const struct kj_field *kj_fields_of(unsigned type);

uint32_t kj_crc32(const uint8_t *bytes, size_t size);

static inline void kj_store_u32(uint8_t *at, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(value >> 8 * i);
}

static inline uint32_t kj_load_u32(const uint8_t *at)
{
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}
