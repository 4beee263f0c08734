#include "replay/cuda/turn.h"

#include "hooks/cuda/devices.h"
#include "hooks/hash.h"
#include "os/os.h"
#include "replay/cuda/gate.h"
#include "replay/cuda/inventory.h"
#include "replay/cuda/modules.h"
#include "replay/cuda/snapshot.h"
#include "replay/cuda/streams.h"

static bool is_on, driver_can_replay;

/* There is one turn at a time. It begins before the program's launch and ends after it. */
static struct {
    struct kj_cuda_launch launch;
    struct kj_reach reach;
    struct kj_snapshot snapshot;
    uint64_t watched_checksum;
    bool rewind_checked;
    struct kj_replay_refusal refusal;
} turn;
static _Thread_local bool has_turn;

static const struct kj_replay_refusal
    old_driver = {"replaying needs a driver for CUDA 12.4 or later", false},
    capturing = {"a CUDA graph was being captured", true},
    busy = {"earlier work did not end within ten seconds, and may be waiting for it", false},
    unfinished = {"its launch failed, or did not end within ten seconds", false},
    no_room = {"neither the GPU nor the host has room for a copy of the GPU's memory", false},
    no_thread = {"no thread could be started for it", true},
    writes_host = {"memory that the host shares with the GPU changed while it ran", true};

static const char *burst(void *unused, const struct kj_burst_order *order,
                         struct kj_burst_times *times)
{
    (void)unused;
    void *stream = kj_stream_for(order->units);
    bool launched = stream != NULL;
    kj_streams_begin_burst();
    times->start_ns = kj_now_ns();
    for (int64_t i = 0; i < order->repeats && launched; i++)
        launched = kj_snapshot_rewind(&turn.snapshot, stream) &&
                   (order->rewinds_only || kj_launch_again(&turn.launch, stream));
    bool ran = stream && kj_cu.StreamSynchronize(stream) == 0;
    times->end_ns = kj_now_ns();
    if (!launched || !ran)
        return "the driver refused to run it again";
    int launches_each = (turn.snapshot.changed_bytes > 0) + !order->rewinds_only;
    if (!kj_streams_read_times(order->repeats * launches_each, times))
        return "CUPTI did not time its repeats";
    if (!turn.rewind_checked && !kj_snapshot_rewind_suffices(&turn.snapshot))
        return "it writes to other places each time it runs";
    turn.rewind_checked = true;
    return NULL;
}

static size_t partition(void *unused, struct kj_partition partitions[KJ_MAX_PARTITIONS])
{
    (void)unused;
    return kj_streams_partition(&turn.launch, partitions);
}

static void save(void *unused)
{
    (void)unused;
    turn.refusal.reason = kj_reach_find(&turn.launch, &turn.reach);
    if (turn.refusal.reason)
        return;
    if (kj_streams_open(&turn.launch) &&
        kj_snapshot_take(&turn.snapshot, &turn.reach.saved, kj_stream_for(0)))
        turn.watched_checksum = kj_reach_watched_checksum(&turn.reach);
    else
        turn.refusal = no_room;
    /* The records of our copies are collected now, in case the launch never ends. */
    kj_streams_collect();
}

static void repeat_and_restore(void)
{
    kj_replay_serve(
        &(struct kj_replay_target){NULL, turn.snapshot.changed_bytes, burst, partition});
    if (!kj_snapshot_restore(&turn.snapshot))
        turn.refusal.reason = "the GPU failed during its replay, and the program with it";
}

static void replay(void *unused)
{
    (void)unused;
    if (kj_reach_watched_checksum(&turn.reach) != turn.watched_checksum)
        turn.refusal = writes_host;
    else if (!kj_snapshot_keep_changes(&turn.snapshot))
        turn.refusal = no_room;
    else
        repeat_and_restore();
}

static void release(void *unused)
{
    (void)unused;
    kj_streams_close();
    kj_snapshot_free(&turn.snapshot);
}

static void work(void (*step)(void *))
{
    if (!kj_work_in_context(turn.launch.context, step, NULL))
        turn.refusal = no_thread;
}

/* Freeing waits for the GPU, so beside a kernel that has not ended our memory must stay. */
static void end_turn(bool gpu_is_idle)
{
    if (!gpu_is_idle)
        kj_streams_abandon();
    else if (kj_stream_for(0))
        kj_work_in_context(turn.launch.context, release, NULL);
    kj_reach_free(&turn.reach);
    struct kj_replay_refusal refusal = turn.refusal;
    memset(&turn, 0, sizeof turn);
    has_turn = false;
    kj_replay_end(refusal.reason ? &refusal : NULL);
    kj_gate_open();
}

static void before_launch(const struct kj_cuda_launch *launch)
{
    struct kj_replay_kernel kernel = {.symbol = launch->symbol, .size = kj_launch_size(launch)};
    uint64_t key = kj_hash_number(kj_hash_text(kernel.symbol), launch->device);
    key = kj_hash_number(key, (uint64_t)kernel.size);
    if (!kj_replay_is_due(key) || !kj_cuda_describe_device(launch->device, &kernel.device) ||
        !kj_replay_offer(key, &kernel))
        return;
    has_turn = true;
    turn.launch = *launch;
    bool alone = kj_gate_close();
    if (!driver_can_replay)
        turn.refusal = old_driver;
    else if (alone && kj_inventory.captures)
        turn.refusal = capturing;
    else if (!alone || !kj_wait_for_devices())
        turn.refusal = busy;
    else
        work(save);
    if (turn.refusal.reason)
        end_turn(true);
}

static void after_launch(int status)
{
    bool ended = kj_wait_for_devices();
    if (status == 0 && ended)
        work(replay);
    else
        turn.refusal = unfinished;
    end_turn(ended);
}

static void on_call(uint32_t id, const struct kj_cupti_call *call)
{
    if (call->site == KJ_CUPTI_ENTER) {
        struct kj_cuda_launch launch;
        if (!kj_gate_enter())
            return;
        kj_inventory_call(id, call);
        if (kj_launch_read(id, call, &launch))
            before_launch(&launch);
        return;
    }
    if (kj_gate_is_outermost()) {
        kj_inventory_call(id, call);
        if (has_turn)
            after_launch(*call->result);
    }
    kj_gate_leave();
}

static void on_resource(uint32_t id, const struct kj_cupti_resource *resource)
{
    const struct kj_cupti_module *module = resource->details;
    if (id == KJ_CUPTI_MODULE_LOADED)
        kj_modules_learn(module->code, module->size);
    else if (!kj_gate_is_our_thread())
        kj_inventory_context(resource->context, id == KJ_CUPTI_CONTEXT_CREATED);
}

void kj_cuda_replay_callback(uint32_t domain, uint32_t id, const void *data)
{
    if (is_on && domain == KJ_CUPTI_DRIVER_CALLS && id < KJ_CUPTI_CALL_IDS)
        on_call(id, data);
    else if (is_on && domain == KJ_CUPTI_RESOURCES)
        on_resource(id, data);
}

/* Every call is wanted, for the gate. */
static bool name_call(uint32_t id, const char *name)
{
    kj_inventory_name_call(id, name);
    kj_launch_name_call(id, name);
    return true;
}

void kj_cuda_replay_start(void)
{
    is_on = kj_replay_is_on();
    if (!is_on)
        return;
    driver_can_replay = kj_cu_load();
    kj_cupti_watch_calls(name_call);
    kj_cupti.EnableCallback(1, kj_cupti.subscriber, KJ_CUPTI_RESOURCES, KJ_CUPTI_MODULE_LOADED);
}
