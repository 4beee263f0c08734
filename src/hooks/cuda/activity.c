#include "hooks/cuda/activity.h"

#include "hooks/cuda/devices.h"
#include "hooks/cuda/driver.h"
#include "hooks/cuda/issues.h"
#include "hooks/cuda/output.h"
#include "os/memory.h"
#include "replay/cuda/streams.h"

#include <stdatomic.h>
#include <stdlib.h>

/* CUPTI hands a buffer back only when all its launches have ended, which on a busy GPU means when
 * it is full. So buffers are sized to fill several times between two collections. */
enum {
    SMALLEST_BUFFER = 1024,
    LARGEST_BUFFER = 64 * 1024,
    BUFFERS_PER_COLLECTION = 8,
    BACKLOG_LIMIT = 3 * 1024 * 1024,
};

static atomic_size_t buffer_size = SMALLEST_BUFFER, lent_bytes, received_bytes;
static atomic_bool probe_returned;
static bool clock_is_visible;
static int64_t started_ns;

struct losses {
    int64_t unfinished, misdated;
};

static uint64_t timestamp(void)
{
    return (uint64_t)kj_now_ns();
}

static void lend(uint8_t **buffer, size_t *size, size_t *record_limit)
{
    /* A writer that waits for the recorder holds the lock, and so holds the program back too. */
    if (lent_bytes > BACKLOG_LIMIT) {
        kj_cuda_lock();
        kj_cuda_unlock();
    }
    size_t wanted = buffer_size;
    *buffer = malloc(wanted);
    *size = *buffer ? wanted : 0;
    *record_limit = 0;
    lent_bytes += *size;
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

static void record(struct activity activity, int64_t now_ns, struct losses *losses)
{
    struct kj_launch_record *launch = &activity.launch;
    if (kj_streams_claim(activity.kind.symbol, launch))
        return;
    if (!launch->start_ns || !launch->end_ns) {
        losses->unfinished++;
    } else if (launch->start_ns < started_ns - KJ_SECOND || launch->end_ns > now_ns + KJ_SECOND) {
        losses->misdated++;
    } else if ((activity.kind.device = kj_cuda_device_id(activity.kind.device, 0))) {
        launch->kind = kj_cuda_kind_id(activity.kind);
        kj_issues_recall(activity.correlation, launch);
        kj_cuda_write(KJ_RECORD_LAUNCH, launch);
    }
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
    struct losses losses = {0};
    int64_t now_ns = kj_now_ns();
    kj_cuda_lock();
    for (uint32_t *kind = NULL; used && kj_cupti.ActivityGetNextRecord(buffer, used, &kind) == 0;) {
        if (*kind == KJ_CUPTI_KERNEL)
            record(from_kernel((const void *)kind), now_ns, &losses);
        else if (*kind == KJ_CUPTI_COPY || *kind == KJ_CUPTI_FILL || *kind == KJ_CUPTI_PEER_COPY)
            record(from_transfer((const void *)kind), now_ns, &losses);
        else if (*kind == KJ_CUPTI_DEVICE)
            probe_returned = true;
    }
    kj_cuda_unlock();
    free(buffer);
    lent_bytes -= size;
    received_bytes += used;
    report_loss(losses.unfinished, "they had not finished when the program ended, or CUPTI could "
                                   "not time them");
    report_loss(losses.misdated, "another profiler changed CUPTI's clock");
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
    bool ours = flush(KJ_CUPTI_FLUSH_FINISHED);
    size_t share = atomic_exchange(&received_bytes, 0) / BUFFERS_PER_COLLECTION;
    size_t size = SMALLEST_BUFFER;
    while (size < LARGEST_BUFFER && size * 2 <= share)
        size *= 2;
    buffer_size = size;
    return ours;
}

/* CUPTI does not tell us when our callbacks are replaced, so we ask it for a record of the devices
 * and see whether that comes to us. */
bool kj_activity_collect_all(void)
{
    int devices = 0;
    bool driver_lives = kj_driver.DeviceGetCount(&devices) == 0 && devices > 0;
    buffer_size = LARGEST_BUFFER;
    probe_returned = false;
    bool probed = driver_lives && kj_cupti.ActivityEnableAndDump &&
                  kj_cupti.ActivityEnableAndDump(KJ_CUPTI_DEVICE) == 0;
    bool flushed = flush(KJ_CUPTI_FLUSH_ALL);
    report_dropped(NULL, 0);
    return probed ? probe_returned : flushed || !driver_lives;
}
