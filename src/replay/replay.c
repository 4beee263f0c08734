#include "replay/replay.h"

#include "os/os.h"
#include "replay/channel.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { SLOTS = 1 << 14 };

/* When each kernel is next offered. Keys that share a slot only cost extra offers. */
static struct {
    _Atomic uint64_t key;
    _Atomic int64_t due_ns;
} schedule[SLOTS];

static atomic_bool turn_is_taken, command_is_gone;
static struct kj_link channel = {.handle = -1};
static uint32_t connected_process;
static bool with_partitions;

bool kj_replay_is_on(void)
{
    return getenv(KJ_BENCH_VARIABLE) != NULL;
}

bool kj_replay_is_due(uint64_t key)
{
    return !command_is_gone &&
           (schedule[key % SLOTS].key != key || kj_now_ns() >= schedule[key % SLOTS].due_ns);
}

/* The child of a fork makes a connection of its own. */
static bool connect_once(void)
{
    if (connected_process == kj_process_id())
        return true;
    connected_process = kj_process_id();
    kj_link_close(&channel);
    const char *address = getenv(KJ_BENCH_VARIABLE);
    return address && kj_link_connect(&channel, address);
}

/* Replaces the message by its answer. Without the command, the program just runs on. */
static bool ask(struct kj_message *message, const char *text)
{
    if (!command_is_gone && connect_once() && kj_message_send(&channel, *message, text) &&
        kj_message_receive(&channel, message, NULL))
        return true;
    command_is_gone = true;
    return false;
}

bool kj_replay_offer(uint64_t key, const struct kj_replay_kernel *kernel)
{
    if (atomic_exchange(&turn_is_taken, true))
        return false;
    struct kj_message message = {.type = KJ_MESSAGE_OFFER,
                                 .offer = {kernel->size, kernel->device, kernel->only_if_named}};
    bool answered = ask(&message, kernel->symbol);
    if (answered && message.type == KJ_MESSAGE_ACCEPT) {
        with_partitions = message.with_partitions;
        return true;
    }
    if (answered) {
        schedule[key % SLOTS].due_ns = kj_now_ns() + message.offer_again_ns;
        schedule[key % SLOTS].key = key;
    }
    turn_is_taken = false;
    return false;
}

static struct kj_message readiness(const struct kj_replay_target *target)
{
    struct kj_message message = {.type = KJ_MESSAGE_READY,
                                 .ready.rewind_bytes = target->rewind_bytes};
    struct kj_partition partitions[KJ_MAX_PARTITIONS];
    size_t count =
        with_partitions && target->partition ? target->partition(target->context, partitions) : 0;
    for (size_t i = 0; i < count; i++) {
        message.ready.partitions[i].units = partitions[i].units;
        message.ready.partitions[i].size = partitions[i].size;
    }
    message.ready.partition_count = (int64_t)count;
    return message;
}

void kj_replay_serve(const struct kj_replay_target *target)
{
    struct kj_message message = readiness(target);
    const char *failure = NULL;
    while (ask(&message, failure) && message.type == KJ_MESSAGE_BURST) {
        struct kj_burst_times times = {0};
        failure = target->burst(target->context, &message.burst, &times);
        message = (struct kj_message){.type = KJ_MESSAGE_TIMES, .times = times};
    }
}

void kj_replay_end(const struct kj_replay_refusal *refusal)
{
    struct kj_message message = {.type = KJ_MESSAGE_END, .passing = refusal && refusal->passing};
    ask(&message, refusal ? refusal->reason : NULL);
    turn_is_taken = false;
}
