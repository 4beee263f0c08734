#include "replay/cuda/streams.h"

#include "os/os.h"
#include "replay/cuda/pieces.h"

#include <stdatomic.h>
#include <string.h>

enum { PARTITIONS = 8 };

static struct stream {
    void *handle;
    void *green_context; /* NULL on the whole GPU */
    uint32_t units;
    atomic_uint id; /* CUPTI's */
} streams[PARTITIONS];
static atomic_size_t stream_count;

static atomic_bool bursting;
static _Atomic int64_t claimed, kernel_ns, rewind_ns;

void *kj_stream_for(uint32_t units)
{
    for (size_t i = 0; i < stream_count; i++)
        if (!units || streams[i].units == units)
            return streams[i].handle;
    return NULL;
}

/* The context must be current. */
static bool add_stream(void *context, void *green_context, uint32_t units)
{
    void *handle;
    uint32_t id;
    if (kj_cu.StreamCreate(&handle, KJ_STREAM_NON_BLOCKING) != 0)
        return false;
    if (kj_cupti.GetStreamIdEx(context, handle, false, &id) != 0) {
        kj_cu.StreamDestroy_v2(handle);
        return false;
    }
    streams[stream_count] = (struct stream){handle, green_context, units, id};
    stream_count++;
    return true;
}

bool kj_streams_open(const struct kj_cuda_launch *launch)
{
    bursting = false;
    return add_stream(launch->context, NULL,
                      kj_driver_attribute(KJ_CUDA_MULTIPROCESSORS, (int)launch->device));
}

/* A green context owns some multiprocessors and shares the program's memory. The driver rounds
 * their number up to what the GPU allows. Returns that number, or 0. */
static uint32_t add_partition(const struct kj_cuda_launch *launch, unsigned wanted)
{
    enum { MULTIPROCESSORS = 1, WITH_DEFAULT_STREAM = 1 };
    struct kj_device_resource whole = {0}, part = {0};
    unsigned groups = 1;
    int device = (int)launch->device;
    void *description, *green_context, *context;
    if (kj_cu.DeviceGetDevResource(device, &whole, MULTIPROCESSORS) != 0 ||
        kj_cu.DevSmResourceSplitByCount(&part, &groups, &whole, NULL, 0, wanted) != 0 || !groups ||
        kj_stream_for(part.multiprocessors) ||
        kj_cu.DevResourceGenerateDesc(&description, &part, 1) != 0 ||
        kj_cu.GreenCtxCreate(&green_context, description, device, WITH_DEFAULT_STREAM) != 0)
        return 0;
    bool added = kj_cu.CtxFromGreenCtx(&context, green_context) == 0 &&
                 kj_cu.CtxSetCurrent(context) == 0 &&
                 add_stream(context, green_context, part.multiprocessors);
    kj_cu.CtxSetCurrent(launch->context);
    if (!added)
        kj_cu.GreenCtxDestroy(green_context);
    return added ? part.multiprocessors : 0;
}

size_t kj_streams_partition(const struct kj_cuda_launch *launch,
                            struct kj_partition partitions[KJ_MAX_PARTITIONS])
{
    uint32_t all = streams[0].units;
    size_t count = 0;
    for (uint32_t step = 1; step <= PARTITIONS; step++) {
        uint32_t wanted = all / PARTITIONS ? all / PARTITIONS * step : step;
        uint32_t units = step == PARTITIONS ? all : add_partition(launch, wanted);
        if (units)
            partitions[count++] = (struct kj_partition){units, kj_launch_size(launch)};
    }
    return count;
}

void kj_streams_collect(void)
{
    kj_cupti.ActivityFlushAll(KJ_CUPTI_FLUSH_FINISHED);
}

void kj_streams_close(void)
{
    kj_streams_collect();
    for (size_t i = 0; i < stream_count; i++) {
        kj_cu.StreamDestroy_v2(streams[i].handle);
        if (streams[i].green_context)
            kj_cu.GreenCtxDestroy(streams[i].green_context);
    }
    stream_count = 0;
}

void kj_streams_abandon(void)
{
    stream_count = 0;
}

static bool is_ours(uint32_t stream_id)
{
    for (size_t i = 0; i < stream_count; i++)
        if (streams[i].id == stream_id)
            return true;
    return false;
}

bool kj_streams_claim(struct kj_kind_record *kind, const struct kj_launch_record *launch)
{
    if (!is_ours(launch->queue))
        return false;
    if (!bursting) {
        *kind = (struct kj_kind_record){0, kind->device, KJ_TRANSFER, 0, "copy by kerjoule bench"};
        return false;
    }
    *(strcmp(kind->symbol, KJ_COPY_KERNEL) == 0 ? &rewind_ns : &kernel_ns) +=
        launch->end_ns - launch->start_ns;
    claimed++;
    return true;
}

void kj_streams_begin_burst(void)
{
    kj_streams_collect();
    bursting = true;
    claimed = kernel_ns = rewind_ns = 0;
}

bool kj_streams_read_times(int64_t launches, struct kj_burst_times *times)
{
    kj_streams_collect();
    for (int64_t limit_ns = kj_now_ns() + KJ_SECOND;
         claimed < launches && kj_now_ns() < limit_ns;) {
        kj_sleep_until(kj_now_ns() + KJ_MILLISECOND);
        kj_streams_collect();
    }
    times->kernel_ns = kernel_ns;
    times->rewind_ns = rewind_ns;
    return claimed == launches;
}
