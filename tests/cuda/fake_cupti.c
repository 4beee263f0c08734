/* A pretend CUPTI. Like the real one, it keeps a buffer until all its launches have ended, and
 * delivers nothing of a launch made inside a callback.
 *
 *   FAKE_CUPTI=held    another profiler has subscribed
 *   FAKE_CUPTI=drops   every tenth record is dropped */
#include "cuda/fake.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RECORD_SIZE = 216, MOST_BUFFERS = 256 };

static const char *const names[] = {"",
                                    "cuInit",
                                    "cuCtxSynchronize",
                                    "cuLaunchKernel",
                                    "cuLaunchKernelEx",
                                    "cuGraphLaunch",
                                    "cuMemcpyAsync",
                                    "cuMemAlloc_v2",
                                    "cuMemAllocAsync_ptsz",
                                    "cuMemAllocManaged",
                                    "cuMemHostAlloc",
                                    "cuMemFree_v2",
                                    "cuMemFreeHost",
                                    "cuMemMap",
                                    "cuIpcGetMemHandle",
                                    "cuStreamBeginCapture_v2",
                                    "cuStreamEndCapture"};
enum { NAME_COUNT = sizeof names / sizeof *names };

static void (*callback)(void *, uint32_t, uint32_t, const void *);
static void (*request)(uint8_t **, size_t *, size_t *);
static void (*complete)(void *, uint32_t, uint8_t *, size_t, size_t);
static uint64_t (*timestamp)(void);
static atomic_bool enabled_calls[NAME_COUNT], enabled_resources[8], enabled_kinds[32];
static atomic_size_t dropped;
static _Thread_local bool in_callback;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer {
    uint8_t *bytes;
    size_t size, used;
    int64_t end_ns;
} buffers[MOST_BUFFERS];
static size_t first, count;

static bool mode_is(const char *mode)
{
    const char *chosen = getenv("FAKE_CUPTI");
    return chosen && strcmp(chosen, mode) == 0;
}

static uintptr_t context(void)
{
    return 100 + fake_device;
}

static void on_call(int site, const char *name, const void *arguments, const int *result,
                    const char *symbol)
{
    uint32_t id = 1;
    while (strcmp(names[id], name) != 0)
        id++;
    uint64_t scratch, data[] = {(uint64_t)site,
                                (uintptr_t)name,
                                (uintptr_t)arguments,
                                (uintptr_t)result,
                                (uintptr_t)symbol,
                                context(),
                                1,
                                (uintptr_t)&scratch,
                                fake_correlation};
    if (!enabled_calls[id] || in_callback)
        return;
    in_callback = true;
    callback(NULL, 1, id, data);
    in_callback = false;
}

static void on_resource(uint32_t id, const void *details)
{
    if (enabled_resources[id])
        callback(NULL, 3, id, (uintptr_t[]){context(), 0, (uintptr_t)details});
}

static void put(uint8_t *record, size_t offset, uint64_t value, size_t size)
{
    memcpy(record + offset, &value, size);
}

static uint64_t now(void)
{
    return timestamp ? timestamp() : (uint64_t)time(NULL) * 1000000000;
}

static void encode(uint8_t *record, const struct fake_activity *of)
{
    uint64_t shift = now() - (uint64_t)fake_now_ns();
    shift = shift + 1000000000 < 2000000000 ? 0 : shift;
    memset(record, 0, RECORD_SIZE);
    put(record, 0, of->kind, 4);
    put(record, 192, of->start_ns + shift, 8);
    put(record, 200, of->end_ns + shift, 8);
    put(record, 208, of->end_ns, 8);
    if (of->kind == 10) {
        put(record, 40, of->device, 4);
        put(record, 48, of->stream, 4);
        for (size_t offset = 52; offset < 76; offset += 4)
            put(record, offset, offset == 52 ? of->blocks : offset == 64 ? of->threads : 1, 4);
        put(record, 92, of->correlation, 4);
        put(record, 104, (uintptr_t)of->name, 8);
    } else {
        put(record, 4, of->direction, 1);
        put(record, 8, of->bytes, 8);
        put(record, 32, of->device, 4);
        put(record, 40, of->stream, 4);
        put(record, of->kind == 22 ? 60 : 44, of->correlation, 4);
    }
}

/* Times wait at the record's end until its launch is over. */
static void stamp(const struct buffer *buffer)
{
    int64_t now_ns = fake_now_ns();
    for (uint8_t *record = buffer->bytes; record < buffer->bytes + buffer->used;
         record += RECORD_SIZE)
        if (*(int64_t *)(record + 208) <= now_ns)
            memcpy(record + 16, record + 192, 16);
}

static void deliver(bool forced)
{
    for (; count; first++, count--) {
        struct buffer *buffer = &buffers[first % MOST_BUFFERS];
        bool ended = buffer->end_ns <= fake_now_ns();
        stamp(buffer);
        if (!ended && !forced)
            break;
        complete(NULL, 0, buffer->bytes, buffer->size, buffer->used);
    }
}

static void append(const struct fake_activity *activity)
{
    pthread_mutex_lock(&lock);
    struct buffer *buffer = &buffers[(first + count - 1) % MOST_BUFFERS];
    if (!count || buffer->used + RECORD_SIZE > buffer->size) {
        deliver(false);
        size_t limit;
        buffer = &buffers[(first + count++) % MOST_BUFFERS];
        *buffer = (struct buffer){0};
        request(&buffer->bytes, &buffer->size, &limit);
    }
    encode(buffer->bytes + buffer->used, activity);
    buffer->used += RECORD_SIZE;
    buffer->end_ns = activity->end_ns > buffer->end_ns ? activity->end_ns : buffer->end_ns;
    pthread_mutex_unlock(&lock);
}

static void on_activity(const struct fake_activity *activity)
{
    static atomic_uint seen;
    if (mode_is("drops") && ++seen % 10 == 0)
        dropped++;
    else if (enabled_kinds[activity->kind] && !in_callback)
        append(activity);
}

int cuptiActivityFlushAll(uint32_t forced)
{
    pthread_mutex_lock(&lock);
    deliver(forced);
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuptiSubscribe(void **subscriber, void *function)
{
    if (callback || mode_is("held"))
        return 39;
    *subscriber = callback = function;
    fake_tracer = (struct fake_tracer){on_call, on_resource, on_activity};
    return 0;
}

int cuptiEnableCallback(uint32_t enable, void *subscriber, uint32_t domain, uint32_t id)
{
    (domain == 1 ? enabled_calls : enabled_resources)[id] = enable;
    return !subscriber;
}

int cuptiGetCallbackName(uint32_t domain, uint32_t id, const char **name)
{
    if (domain != 1 || id >= NAME_COUNT)
        return 1;
    *name = names[id];
    return 0;
}

int cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, uint8_t **record)
{
    *record = *record ? *record + RECORD_SIZE : buffer;
    return *record + RECORD_SIZE <= buffer + used ? 0 : 12;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *number)
{
    *number = atomic_exchange(&dropped, 0);
    return context || stream;
}

int cuptiGetStreamIdEx(void *context, void *stream, uint8_t per_thread, uint32_t *id)
{
    *id = fake_stream_id(stream);
    return !context || per_thread;
}

// clang-format off
int cuptiUnsubscribe(void) { return 0; }
int cuptiGetResultString(void) { return 1; }
int cuptiGetDeviceId(uintptr_t of, uint32_t *device) { *device = (uint32_t)of - 100; return 0; }
int cuptiGetTimestamp(uint64_t *time_ns) { *time_ns = now(); return 0; }
int cuptiActivityRegisterTimestampCallback(void *function) { timestamp = function; return 0; }
int cuptiActivityRegisterCallbacks(void *lend, void *take) { request = lend; complete = take; return 0; }
int cuptiActivityEnable(uint32_t kind) { enabled_kinds[kind] = true; return 0; }
int cuptiActivityEnableAndDump(uint32_t kind) { append(&(struct fake_activity){.kind = kind}); return 0; }
// clang-format on
