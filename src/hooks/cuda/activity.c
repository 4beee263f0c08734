#include "hooks/cuda/activity.h"

#include "hooks/cuda/buffers.h"
#include "hooks/cuda/devices.h"
#include "hooks/cuda/driver.h"
#include "hooks/cuda/issues.h"
#include "hooks/cuda/output.h"
#include "os/memory.h"
#include "replay/cuda/streams.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_bool probe_returned;
static bool clock_is_visible;
static int64_t started_ns;

static uint64_t timestamp(void)
{
    return (uint64_t)kj_now_ns();
}

/* A writer that waits for the recorder holds the lock, and so holds the program back too. */
static void lend(uint8_t **buffer, size_t *size, size_t *record_limit)
{
    kj_cuda_lock();
    *buffer = kj_buffer_lend();
    kj_cuda_unlock();
    *size = *buffer ? KJ_BUFFER_SIZE : 0;
    *record_limit = 0;
}

static const char *transfer_name(const struct kj_cupti_transfer *transfer)
{
    enum { TO_DEVICE = 1, FROM_DEVICE, TO_ARRAY, FROM_ARRAY, ON_HOST = 9, TO_PEER };
    if (transfer->kind == KJ_CUPTI_FILL)
        return "fill";
    switch (transfer->kind == KJ_CUPTI_PEER_COPY ? TO_PEER : transfer->direction) {
    case TO_DEVICE:
    case TO_ARRAY:
        return "copy to device";
    case FROM_DEVICE:
    case FROM_ARRAY:
        return "copy from device";
    case ON_HOST:
        return "copy on host";
    case TO_PEER:
        return "copy between devices";
    default:
        return "copy on device";
    }
}

/* What every kind of record comes to. The kind's `device` is still the ordinal. */
struct activity {
    struct kj_kind_record kind;
    struct kj_launch_record launch;
    uint32_t correlation;
};

static struct activity from_kernel(const struct kj_cupti_kernel *kernel)
{
    int64_t threads = kj_cuda_threads(kernel->grid, kernel->block);
    return (struct activity){
        {0, kernel->device, KJ_KERNEL, threads, kernel->name ? kernel->name : "unnamed"},
        {0, kernel->stream, 0, (int64_t)kernel->start, (int64_t)kernel->end, 0},
        kernel->correlation};
}

static struct activity from_transfer(const struct kj_cupti_transfer *transfer)
{
    return (struct activity){
        {0, transfer->device, KJ_TRANSFER, (int64_t)transfer->bytes, transfer_name(transfer)},
        {0, transfer->stream, 0, (int64_t)transfer->start, (int64_t)transfer->end, 0},
        transfer->kind == KJ_CUPTI_PEER_COPY
            ? ((const struct kj_cupti_peer_copy *)transfer)->correlation
            : transfer->correlation};
}

/* False for a record of something else. */
static bool from_record(const uint32_t *kind, struct activity *activity)
{
    if (*kind == KJ_CUPTI_KERNEL)
        *activity = from_kernel((const void *)kind);
    else if (*kind == KJ_CUPTI_COPY || *kind == KJ_CUPTI_FILL || *kind == KJ_CUPTI_PEER_COPY)
        *activity = from_transfer((const void *)kind);
    else
        return false;
    return true;
}

static bool is_timed(const struct kj_launch_record *launch, int64_t now_ns)
{
    return launch->start_ns > 0 && launch->start_ns >= started_ns - KJ_SECOND &&
           launch->end_ns >= launch->start_ns && launch->end_ns <= now_ns + KJ_SECOND;
}

static void record(struct activity activity)
{
    if (kj_streams_claim(&activity.kind, &activity.launch) ||
        !(activity.kind.device = kj_cuda_device_id(activity.kind.device, 0)))
        return;
    activity.launch.kind = kj_cuda_kind_id(activity.kind);
    kj_issues_recall(activity.correlation, &activity.launch);
    kj_cuda_write(KJ_RECORD_LAUNCH, &activity.launch);
}

static size_t offset_of(const uint32_t *kind, const uint8_t *buffer)
{
    return (size_t)((const uint8_t *)kind - buffer);
}

static size_t read_early(uint8_t *copy, size_t done)
{
    int64_t now_ns = kj_now_ns();
    struct activity activity;
    for (uint32_t *kind = NULL;
         kj_cupti.ActivityGetNextRecord(copy, KJ_BUFFER_SIZE, &kind) == 0 && *kind;) {
        if (offset_of(kind, copy) < done)
            continue;
        if (!from_record(kind, &activity) || !is_timed(&activity.launch, now_ns))
            break;
        record(activity);
        done = offset_of(kind, copy) + 1;
    }
    return done;
}

static void report_loss(int64_t launches, const char *cause)
{
    if (launches)
        kj_cuda_put(KJ_RECORD_LOSS, &(struct kj_loss_record){launches, cause});
}

static void report_dropped(void *context, uint32_t stream)
{
    size_t dropped = 0;
    if (kj_cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == 0)
        report_loss((int64_t)dropped, "CUPTI ran out of room for its records");
}

static void take_back(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)size;
    int64_t unfinished = 0, misdated = 0, now_ns = kj_now_ns();
    struct activity activity;
    kj_cuda_lock();
    size_t done = kj_buffer_return(buffer);
    for (uint32_t *kind = NULL; used && kj_cupti.ActivityGetNextRecord(buffer, used, &kind) == 0;) {
        if (*kind == KJ_CUPTI_DEVICE)
            probe_returned = true;
        if (offset_of(kind, buffer) < done || !from_record(kind, &activity))
            continue;
        if (is_timed(&activity.launch, now_ns))
            record(activity);
        else if (activity.launch.start_ns && activity.launch.end_ns)
            misdated++;
        else
            unfinished++;
    }
    kj_cuda_unlock();
    free(buffer);
    report_loss(unfinished, "they had not finished when the program ended, or CUPTI could "
                            "not time them");
    report_loss(misdated,
                "CUPTI gave them impossible times, as when another profiler sets its clock");
    report_dropped(context, stream);
}

static bool clock_is_ours(void)
{
    uint64_t before = timestamp(), stamp = 0;
    return kj_cupti.GetTimestamp(&stamp) == 0 && stamp >= before && stamp <= timestamp();
}

int kj_activity_start(void)
{
    static const enum kj_cupti_kind kinds[] = {KJ_CUPTI_KERNEL, KJ_CUPTI_COPY, KJ_CUPTI_FILL,
                                               KJ_CUPTI_PEER_COPY};
    started_ns = kj_now_ns();
    int status = kj_cupti.ActivityRegisterTimestampCallback(timestamp);
    if (status == 0)
        status = kj_cupti.ActivityRegisterCallbacks(lend, take_back);
    for (size_t i = 0; i < KJ_COUNT(kinds) && status == 0; i++)
        status = kj_cupti.ActivityEnable(kinds[i]);
    clock_is_visible = status == 0 && clock_is_ours();
    return status;
}

static bool flush(uint32_t extent)
{
    return (!clock_is_visible || clock_is_ours()) && kj_cupti.ActivityFlushAll(extent) == 0;
}

bool kj_activity_collect(void)
{
    if (!flush(KJ_CUPTI_FLUSH_FINISHED))
        return false;
    kj_cuda_lock();
    kj_buffers_read_early(read_early);
    kj_cuda_unlock();
    return true;
}

/* CUPTI does not tell us when our callbacks are replaced, so we ask it for a record of the devices
 * and see whether that comes to us. */
bool kj_activity_collect_all(void)
{
    int devices = 0;
    bool driver_lives = kj_driver.DeviceGetCount(&devices) == 0 && devices > 0;
    probe_returned = false;
    bool probed = driver_lives && kj_cupti.ActivityEnableAndDump &&
                  kj_cupti.ActivityEnableAndDump(KJ_CUPTI_DEVICE) == 0;
    bool flushed = flush(KJ_CUPTI_FLUSH_ALL);
    report_dropped(NULL, 0);
    return probed ? probe_returned : flushed || !driver_lives;
}
