/* Changes of single bytes rarely make a sound file with an absurd number in it. These do. */
#include "fuzz/fuzz.h"
#include "os/memory.h"
#include "record/reader.h"
#include "record/writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PICK(...) (__VA_ARGS__)[below(sizeof(__VA_ARGS__) / sizeof *(__VA_ARGS__))]
// clang-format off
#define FIELD(form, type, field) {KJ_FIELD_##form, offsetof(struct type, field), 0}
// clang-format on

enum action { SET, ADD, SCALE, DROP, REPEAT, ACTIONS };

/* Applies to one field in a run of the records of one type, or to all times after a reading's. */
struct edit {
    enum kj_record_type type;
    enum action action;
    size_t first, count, seen;
    unsigned field, value;
    bool of_time;
};

struct editor {
    struct edit edit;
    size_t totals[KJ_RECORD_TYPES];
    uint64_t some_time_ns;
    size_t some_reading;
    struct kj_writer records, file;
    uint8_t *out;
    size_t size, room;
};

static unsigned state;

static size_t below(size_t limit)
{
    return limit ? (size_t)rand_r(&state) % limit : 0;
}

static const struct kj_field *fields_of(enum kj_record_type type)
{
    static const struct kj_field reading[] = {FIELD(U32, kj_reading_record, sensor),
                                              FIELD(I64, kj_reading_record, time_ns),
                                              FIELD(I64, kj_reading_record, raw),
                                              {0}};
    static const struct kj_field launch[] = {
        FIELD(U32, kj_launch_record, kind),      FIELD(U32, kj_launch_record, thread),
        FIELD(I64, kj_launch_record, start_ns),  FIELD(I64, kj_launch_record, end_ns),
        FIELD(I64, kj_launch_record, issued_ns), {0}};
    return type == KJ_RECORD_READING  ? reading
           : type == KJ_RECORD_LAUNCH ? launch
                                      : kj_fields_of(type);
}

static size_t size_of(const struct kj_field *field)
{
    return field->type == KJ_FIELD_CHARS  ? field->limit
           : field->type == KJ_FIELD_U32  ? sizeof(uint32_t)
           : field->type == KJ_FIELD_TEXT ? sizeof(char *)
                                          : sizeof(uint64_t);
}

static const char *odd_text(void)
{
    return PICK((const char *[]){"", "counter", "power", "library", "rank", "ranks", "host", "0",
                                 "4294967294", "0000:3a:00.0", "nvidia-hopper", "nvidia-counter",
                                 "rapl", "_Z1fIE", "_ZlsIiEvT_", "<\"\xff\x1b%n\\"});
}

static uint64_t changed_integer(uint64_t value, enum action action)
{
    uint64_t odd = below(4) ? (uint64_t)pow(10, (double)below(19))
                            : PICK((uint64_t[]){0, 2, INT64_MAX, (uint64_t)INT64_MIN});
    odd = below(4) ? odd : 0 - odd;
    return action == SET ? odd : action == ADD ? value + odd : value * odd;
}

static void change(const struct kj_field *field, void *value, enum action action)
{
    if (field->type == KJ_FIELD_U32)
        *(uint32_t *)value = field->limit ? (uint32_t)below(field->limit)
                                          : PICK((uint32_t[]){0, 1, 2, 3, 1000000, UINT32_MAX});
    else if (field->type == KJ_FIELD_I64)
        *(uint64_t *)value = changed_integer(*(uint64_t *)value, action);
    else if (field->type == KJ_FIELD_F64)
        *(double *)value = PICK((double[]){0, 1e-320, 1e-30, 1e-9, 0.01, 1, 1e4, 1e30, 1e308}) *
                           (below(5) ? 1 : -1);
    else if (field->type == KJ_FIELD_CHARS)
        snprintf(value, field->limit, "%s", odd_text());
    else
        *(const char **)value = odd_text();
}

/* As if the machine had paused, or its clock had changed its pace. */
static void warp_time(const struct editor *editor, uint64_t *time_ns)
{
    uint64_t after_ns = *time_ns - editor->some_time_ns;
    state = editor->edit.value;
    if (after_ns < UINT64_C(100000000000))
        *time_ns = editor->some_time_ns + changed_integer(after_ns, editor->edit.action);
}

static void edit_record(void *context, enum kj_record_type type, const void *record)
{
    struct editor *editor = context;
    struct edit *edit = &editor->edit;
    const struct kj_field *fields = fields_of(type);
    struct kj_sensor_info copy = {0};
    size_t count = 0;
    for (; fields[count].type; count++) {
        void *value = (char *)&copy + fields[count].offset;
        memcpy(value, (const char *)record + fields[count].offset, size_of(&fields[count]));
        if (edit->of_time && fields[count].type == KJ_FIELD_I64)
            warp_time(editor, value);
    }
    if (editor->totals[type]++ <= editor->some_reading && type == KJ_RECORD_READING && !edit->type)
        editor->some_time_ns = (uint64_t)((const struct kj_reading_record *)record)->time_ns;
    int copies = 1;
    if (!edit->of_time && type == edit->type && edit->seen++ - edit->first < edit->count) {
        const struct kj_field *field = &fields[edit->field % (count ? count : 1)];
        state = edit->value;
        if (edit->action < DROP)
            change(field, (char *)&copy + field->offset, edit->action);
        copies = edit->action == REPEAT ? 3 : edit->action != DROP;
    }
    for (; copies; copies--)
        kj_write(&editor->records, type, &copy);
}

static bool discard(__attribute__((unused)) void *context,
                    __attribute__((unused)) const void *bytes, __attribute__((unused)) size_t size)
{
    return true;
}

static bool append(void *context, const void *bytes, size_t size)
{
    struct editor *editor = context;
    if (size > editor->room - editor->size)
        return false;
    memcpy(editor->out + editor->size, bytes, size);
    editor->size += size;
    return true;
}

static bool edit_chunk(void *context, uint32_t stream, const uint8_t *payload, size_t size)
{
    struct editor *editor = context;
    uint8_t *edited = editor->records.chunk + KJ_CHUNK_HEADER_SIZE;
    kj_writer_start(&editor->records, discard, NULL);
    kj_decode(payload, size, &(struct kj_sink){edit_record, editor});
    size = editor->records.used;
    if (editor->edit.action == ACTIONS && size && below(2))
        size = LLVMFuzzerMutate(edited, size, KJ_MAX_PAYLOAD);
    kj_writer_relay(&editor->file, stream, edited, size);
    return true;
}

static size_t apply(struct editor *editor, struct edit edit, uint8_t *data, size_t size)
{
    static struct kj_reader reader;
    memset(editor->totals, 0, sizeof editor->totals);
    editor->edit = edit;
    editor->size = 0;
    kj_writer_start(&editor->file, append, editor);
    kj_reader_start(&reader, edit_chunk, editor);
    kj_reader_feed(&reader, data, size, &(struct kj_error){0});
    memcpy(data, editor->out, editor->size);
    return editor->size;
}

size_t mutate_recording(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static struct editor editor;
    state = seed;
    if (!below(30))
        return LLVMFuzzerMutate(data, size, room);
    editor.out = KJ_NEW(uint8_t, room);
    editor.room = room;
    editor.some_reading = below(300);
    size = apply(&editor, (struct edit){0}, data, size);
    for (size_t edits = 1 + below(4); edits; edits--) {
        state = seed + (unsigned)edits;
        struct edit edit = {.type = 1 + below(below(2) ? KJ_RECORD_SENSOR : KJ_RECORD_TYPES - 1),
                            .action = below(3) ? below(DROP) : below(ACTIONS + 1),
                            .field = (unsigned)below(1000),
                            .value = (unsigned)below(RAND_MAX),
                            .of_time = !below(8)};
        size_t total = editor.totals[edit.type];
        edit.first = below(3) ? below(total) : 0;
        edit.count = PICK((size_t[]){1, 1 + below(total), total});
        size = apply(&editor, edit, data, size);
    }
    free(editor.out);
    return size;
}

size_t mutate_text(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    state = seed;
    const char *number = PICK((const char *[]){"0", "-1", "1e-300", "1e-9", "1e6", "1e12", "1e29",
                                               "1e308", "-1e18", "99999999999999999999", "nan"});
    size_t from = below(size), length = strlen(number);
    while (from < size && (data[from] < '0' || data[from] > '9'))
        from++;
    size_t to = from;
    while (to < size && data[to] && strchr("0123456789.", data[to]))
        to++;
    if (below(2) || size + length > room)
        return LLVMFuzzerMutate(data, size, room);
    memmove(data + from + length, data + to, size - to);
    for (size_t i = 0; i < length; i++)
        data[from + i] = (uint8_t)number[i];
    return size - (to - from) + length;
}
