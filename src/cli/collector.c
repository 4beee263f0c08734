#include "cli/collector.h"

#include "os/memory.h"
#include "record/reader.h"
#include "record/stream.h"

#include <stdatomic.h>
#include <stdlib.h>

struct sender {
    struct kj_collector *collector;
    uint32_t stream;
    struct kj_reader reader;
};

struct kj_collector {
    struct kj_collector_calls calls;
    char address[KJ_ADDRESS_SIZE];
    pthread_t thread;
    atomic_bool stopping;
    uint32_t streams;
    /* The first link is the listener, and has no sender. */
    struct kj_link *links;
    struct sender **senders;
    size_t count;
};

static void note(struct kj_collector *collector, const char *what, const char *cause)
{
    char *text = kj_format("%s: %s. Its kernels are missing; run it under its own kerjoule, of the "
                           "same release as its libkerjoule.",
                           what, cause);
    collector->calls.note(collector->calls.context, text);
    free(text);
}

static bool take_chunk(void *context, __attribute__((unused)) uint32_t own_stream,
                       const uint8_t *payload, size_t size)
{
    const struct sender *sender = context;
    const struct kj_collector_calls *calls = &sender->collector->calls;
    calls->chunk(calls->context, sender->stream, payload, size);
    return true;
}

static void add_link(struct kj_collector *collector, struct kj_link link, struct sender *sender)
{
    collector->senders = kj_grow(collector->senders, collector->count, sizeof *collector->senders);
    collector->senders[collector->count] = sender;
    *KJ_APPEND(collector->links, collector->count) = link;
}

static void drop_link(struct kj_collector *collector, size_t at)
{
    kj_link_close(&collector->links[at]);
    free(collector->senders[at]);
    collector->count--;
    collector->links[at] = collector->links[collector->count];
    collector->senders[at] = collector->senders[collector->count];
}

static void accept_sender(struct kj_collector *collector)
{
    struct kj_link link;
    struct kj_error error;
    if (!kj_link_accept(collector->links, &link, &error)) {
        note(collector, "A process could not be recorded", error.text);
        /* Out of handles, the listener stays ready. */
        kj_sleep_until(kj_now_ns() + 100 * KJ_MILLISECOND);
        return;
    }
    struct sender *sender = KJ_NEW(struct sender, 1);
    sender->collector = collector;
    sender->stream = ++collector->streams;
    kj_reader_start(&sender->reader, take_chunk, sender);
    add_link(collector, link, sender);
}

static void receive(struct kj_collector *collector, size_t at)
{
    char bytes[64 * 1024];
    struct kj_error error;
    size_t size = kj_link_receive(&collector->links[at], bytes, sizeof bytes);
    if (size && kj_reader_feed(&collector->senders[at]->reader, bytes, size, &error))
        return;
    if (size)
        note(collector, "A process sent something unreadable", error.text);
    drop_link(collector, at);
}

static bool serve(struct kj_collector *collector, int64_t until_ns)
{
    size_t count = collector->count;
    bool *ready = KJ_NEW(bool, count);
    bool any = kj_link_wait(collector->links, ready, count, until_ns);
    for (size_t i = count - 1; i > 0; i--)
        if (ready[i])
            receive(collector, i);
    if (ready[0])
        accept_sender(collector);
    free(ready);
    return any;
}

static void *collect(void *context)
{
    struct kj_collector *collector = context;
    for (int64_t tick_ns = 0; !collector->stopping;) {
        if (kj_now_ns() >= tick_ns) {
            collector->calls.tick(collector->calls.context);
            tick_ns = kj_now_ns() + KJ_FLUSH_INTERVAL_NS;
        }
        serve(collector, tick_ns);
    }
    /* A process that outlives the program may never stop sending. */
    int64_t limit_ns = kj_now_ns() + KJ_SECOND;
    while (serve(collector, 0) && kj_now_ns() < limit_ns)
        continue;
    return NULL;
}

static void release(struct kj_collector *collector)
{
    while (collector->count)
        drop_link(collector, collector->count - 1);
    free(collector->links);
    free(collector->senders);
    free(collector);
}

struct kj_collector *kj_collector_start(struct kj_collector_calls calls, struct kj_error *error)
{
    struct kj_collector *collector = KJ_NEW(struct kj_collector, 1);
    collector->calls = calls;
    struct kj_link listener;
    if (kj_link_listen(&listener, collector->address, error)) {
        add_link(collector, listener, NULL);
        setenv(KJ_RECORDER_VARIABLE, collector->address, 1);
        if (kj_thread_start(&collector->thread, collect, collector))
            return collector;
        kj_set_error(error, "cannot start a thread; check the limit on processes");
    }
    release(collector);
    return NULL;
}

void kj_collector_stop(struct kj_collector *collector)
{
    collector->stopping = true;
    struct kj_link wake_up;
    if (kj_link_connect(&wake_up, collector->address))
        kj_link_close(&wake_up);
    pthread_join(collector->thread, NULL);
    release(collector);
}
