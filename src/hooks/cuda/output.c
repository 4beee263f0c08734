#include "hooks/cuda/output.h"

#include "hooks/hash.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    SLOTS = 1 << 15,
    EXACT_SIZES = 4096, /* kinds after these have their sizes rounded */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kj_stream stream;
static bool is_open;
static _Thread_local uint32_t thread;

/* A cache: when it fills it is emptied, and what comes again is described under a new id. */
static struct slot {
    uint64_t key;
    uint32_t id;
} slots[SLOTS];
static uint32_t used_slots, last_id, last_id_before_fork, kind_count;

void kj_cuda_lock(void)
{
    pthread_mutex_lock(&lock);
}

void kj_cuda_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

bool kj_cuda_open(void)
{
    is_open = is_open || kj_stream_open(&stream, "CUDA");
    return is_open;
}

bool kj_cuda_is_open(void)
{
    return is_open;
}

void kj_cuda_write(enum kj_record_type type, const void *record)
{
    if (is_open)
        kj_write(&stream.writer, type, record);
}

bool kj_cuda_flush(void)
{
    return is_open && kj_writer_flush(&stream.writer);
}

void kj_cuda_close(void)
{
    if (is_open)
        kj_stream_close(&stream);
    is_open = false;
}

static void empty_slots(void)
{
    if (used_slots)
        memset(slots, 0, sizeof slots);
    used_slots = 0;
}

void kj_cuda_abandon(void)
{
    if (is_open)
        kj_stream_abandon(&stream);
    is_open = false;
    thread = 0;
    last_id_before_fork = last_id;
    empty_slots();
}

/* Its id is 0 if the key is new. */
static struct slot *find(uint64_t key)
{
    if (used_slots > SLOTS / 4 * 3)
        empty_slots();
    size_t at = key % SLOTS;
    while (slots[at].id && slots[at].key != key)
        at = (at + 1) % SLOTS;
    return &slots[at];
}

static uint32_t claim(struct slot *slot, uint64_t key)
{
    used_slots++;
    *slot = (struct slot){key, ++last_id};
    return last_id;
}

/* Keeps the three leading bits, so the result is within an eighth. */
static int64_t rounded(int64_t size)
{
    int64_t step = 1;
    while (size / step >= 8)
        step *= 2;
    return size / step * step + step / 2;
}

uint32_t kj_cuda_kind_id(struct kj_kind_record kind)
{
    uint64_t family = kj_hash_number(kj_hash_text(kind.symbol), kind.device);
    uint64_t key = kj_hash_number(family, (uint64_t)kind.size);
    struct slot *slot = find(key);
    if (!slot->id && kind_count >= EXACT_SIZES) {
        kind.size = rounded(kind.size);
        key = kj_hash_number(family, (uint64_t)kind.size);
        slot = find(key);
    }
    if (!slot->id) {
        kind_count++;
        kind.id = claim(slot, key);
        kj_cuda_write(KJ_RECORD_KIND, &kind);
    }
    return slot->id;
}

uint32_t kj_cuda_region_name_id(const char *name)
{
    uint64_t key = kj_hash_text(name);
    struct slot *slot = find(key);
    if (!slot->id)
        kj_cuda_write(KJ_RECORD_REGION_NAME,
                      &(struct kj_region_name_record){claim(slot, key), name});
    return slot->id;
}

bool kj_cuda_id_holds(uint32_t id)
{
    return id > last_id_before_fork;
}

void kj_cuda_put(enum kj_record_type type, const void *record)
{
    kj_cuda_lock();
    kj_cuda_write(type, record);
    kj_cuda_unlock();
}

void kj_cuda_note(const char *format, ...)
{
    struct kj_error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.text, sizeof note.text, format, arguments);
    va_end(arguments);
    kj_cuda_lock();
    kj_cuda_write(KJ_RECORD_NOTE, &(struct kj_note_record){note.text});
    kj_cuda_flush();
    kj_cuda_unlock();
}

uint32_t kj_cuda_thread(void)
{
    if (!thread)
        thread = kj_thread_id();
    return thread;
}
