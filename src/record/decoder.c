#include "record/reader.h"

#include <math.h>
#include <string.h>

struct cursor {
    const uint8_t *at, *end;
    bool damaged;
};

/* Room for any record that is stored field by field. */
union any_record {
    struct kj_sensor_info largest;
    const char *pointer;
};

static uint64_t get_unsigned(struct cursor *cursor)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->damaged = true;
    return 0;
}

static int64_t get_difference(struct cursor *cursor, int64_t base)
{
    uint64_t folded = get_unsigned(cursor);
    return (int64_t)((uint64_t)base + (folded >> 1 ^ (0 - (folded & 1))));
}

static const char *get_text(struct cursor *cursor)
{
    const uint8_t *text = cursor->at, *end = memchr(text, 0, (size_t)(cursor->end - text));
    cursor->damaged |= !end;
    cursor->at = end ? end + 1 : cursor->end;
    return end ? (const char *)text : "";
}

static void get_field(struct cursor *cursor, const struct kj_field *field, void *value)
{
    uint64_t bits;
    switch (field->type) {
    case KJ_FIELD_U32:
        bits = get_unsigned(cursor);
        cursor->damaged |= field->limit && bits >= field->limit;
        *(uint32_t *)value = (uint32_t)bits;
        break;
    case KJ_FIELD_I64:
        *(int64_t *)value = get_difference(cursor, 0);
        break;
    case KJ_FIELD_F64:
        bits = __builtin_bswap64(get_unsigned(cursor));
        memcpy(value, &bits, sizeof bits);
        if (!isfinite(*(double *)value))
            *(double *)value = 0;
        break;
    case KJ_FIELD_CHARS:
        strncpy(value, get_text(cursor), field->limit - 1);
        break;
    default:
        *(const char **)value = get_text(cursor);
    }
}

/* Types and trailing fields from a later release are skipped; those missing are "not stated". */
static void decode_fields(struct cursor *cursor, uint8_t type, const struct kj_sink *sink)
{
    uint64_t size = get_unsigned(cursor);
    cursor->damaged |= size > (uint64_t)(cursor->end - cursor->at);
    if (cursor->damaged)
        return;
    struct cursor body = {cursor->at, cursor->at + size, false};
    cursor->at = body.end;
    const struct kj_field *field = kj_fields_of(type);
    if (!field)
        return;
    union any_record record;
    memset(&record, 0, sizeof record);
    for (; field->type; field++) {
        void *value = (char *)&record + field->offset;
        if (body.at < body.end)
            get_field(&body, field, value);
        else if (field->type == KJ_FIELD_TEXT)
            *(const char **)value = "";
    }
    cursor->damaged = body.damaged;
    if (!cursor->damaged)
        kj_put(sink, type, &record);
}

static void decode_reading(struct cursor *cursor, uint8_t flags, struct kj_delta_base *base,
                           const struct kj_sink *sink)
{
    struct kj_reading_record reading = {.sensor = (uint32_t)get_unsigned(cursor),
                                        .failed = flags & KJ_READING_FAILED};
    reading.time_ns = base->reading_time_ns = get_difference(cursor, base->reading_time_ns);
    int64_t *previous = kj_previous_raw(base, reading.sensor);
    if (!reading.failed)
        reading.raw = *previous = get_difference(cursor, *previous);
    if (!cursor->damaged)
        kj_put(sink, KJ_RECORD_READING, &reading);
}

static void decode_launch(struct cursor *cursor, uint8_t flags, struct kj_launch_record *base,
                          const struct kj_sink *sink)
{
    base->kind = (uint32_t)get_unsigned(cursor);
    base->start_ns = get_difference(cursor, base->end_ns);
    base->end_ns = get_difference(cursor, base->start_ns);
    if (flags & KJ_LAUNCH_MOVED) {
        base->queue = (uint32_t)get_difference(cursor, base->queue);
        base->thread = (uint32_t)get_difference(cursor, base->thread);
    }
    struct kj_launch_record launch = *base;
    launch.issued_ns = 0;
    if (flags & KJ_LAUNCH_ISSUED)
        launch.issued_ns = base->issued_ns = get_difference(cursor, base->issued_ns);
    if (!cursor->damaged)
        kj_put(sink, KJ_RECORD_LAUNCH, &launch);
}

static void decode_brief_region(struct cursor *cursor, struct kj_region_record *region,
                                const struct kj_sink *sink)
{
    region->name = (uint32_t)get_unsigned(cursor);
    region->thread = (uint32_t)get_difference(cursor, region->thread);
    region->begin_ns = get_difference(cursor, region->begin_ns);
    region->duration_ns = get_difference(cursor, 0);
    if (!cursor->damaged)
        kj_put(sink, KJ_RECORD_REGION, region);
}

bool kj_decode(const uint8_t *payload, size_t size, const struct kj_sink *sink)
{
    struct cursor cursor = {payload, payload + size, false};
    struct kj_delta_base base = {0};
    while (cursor.at < cursor.end && !cursor.damaged) {
        uint8_t type = *cursor.at++;
        if ((type & KJ_TYPE_MASK) == KJ_RECORD_LAUNCH)
            decode_launch(&cursor, type, &base.launch, sink);
        else if ((type & KJ_TYPE_MASK) == KJ_RECORD_READING)
            decode_reading(&cursor, type, &base, sink);
        else if (type == (KJ_RECORD_REGION | KJ_REGION_BRIEF))
            decode_brief_region(&cursor, &base.region, sink);
        else
            decode_fields(&cursor, type, sink);
    }
    return !cursor.damaged;
}
