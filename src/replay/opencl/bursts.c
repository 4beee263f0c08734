#include "replay/opencl/bursts.h"

#include "os/os.h"

/* Up to IN_FLIGHT commands are ahead of the device; the oldest are read while the rest run. */
enum { IN_FLIGHT = 512, FLUSH_EVERY = 16 };

struct flight {
    const struct kj_cl *cl;
    cl_command_queue queue;
    struct {
        cl_event event;
        int64_t *sum_ns;
    } ring[IN_FLIGHT];
    size_t sent, landed;
    bool failed;
};

static void land(struct flight *flight, size_t until)
{
    const struct kj_cl *cl = flight->cl;
    if (until > flight->landed)
        flight->failed |= cl->clWaitForEvents(1, &flight->ring[(until - 1) % IN_FLIGHT].event) != 0;
    for (; flight->landed < until; flight->landed++) {
        cl_event event = flight->ring[flight->landed % IN_FLIGHT].event;
        cl_ulong start = 0, end = 0;
        flight->failed |=
            cl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &start, NULL) ||
            cl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &end, NULL);
        *flight->ring[flight->landed % IN_FLIGHT].sum_ns += (int64_t)(end - start);
        cl->clReleaseEvent(event);
    }
}

static cl_event *next_event(struct flight *flight, int64_t *sum_ns)
{
    if (flight->sent - flight->landed == IN_FLIGHT)
        land(flight, flight->landed + IN_FLIGHT / 8);
    flight->ring[flight->sent % IN_FLIGHT].sum_ns = sum_ns;
    return &flight->ring[flight->sent % IN_FLIGHT].event;
}

static void count_sent(struct flight *flight, cl_int status)
{
    flight->failed |= status != CL_SUCCESS;
    if (status == CL_SUCCESS && flight->sent++ % FLUSH_EVERY == 0)
        flight->cl->clFlush(flight->queue);
}

static const struct kj_cl_variant *variant_of(const struct kj_cl_replay *replay, uint32_t units)
{
    for (size_t i = 0; i < replay->part_count; i++)
        if (replay->parts[i].units == units)
            return &replay->parts[i];
    return &replay->whole;
}

const char *kj_cl_burst(void *context, const struct kj_burst_order *order,
                        struct kj_burst_times *times)
{
    const struct kj_cl_replay *replay = context;
    const struct kj_cl_snapshot *snapshot = &replay->snapshot;
    const struct kj_cl_launch *launch = replay->launch;
    const struct kj_cl_variant *variant = variant_of(replay, order->units);
    const struct kj_cl *cl = snapshot->cl;
    struct flight flight = {.cl = cl, .queue = variant->queue};
    times->start_ns = kj_now_ns();
    for (int64_t repeat = 0; repeat < order->repeats && !flight.failed; repeat++) {
        for (size_t i = 0; i < snapshot->count; i++)
            if (snapshot->items[i].changed_size)
                count_sent(&flight, kj_cl_rewind(cl, variant->queue, &snapshot->items[i],
                                                 next_event(&flight, &times->rewind_ns)));
        if (!order->rewinds_only && !flight.failed)
            count_sent(&flight,
                       cl->clEnqueueNDRangeKernel(
                           variant->queue, launch->kernel, launch->dimensions, launch->offset,
                           variant->global, variant->has_local ? variant->local : NULL, 0, NULL,
                           next_event(&flight, &times->kernel_ns)));
    }
    flight.failed |= cl->clFinish(variant->queue) != CL_SUCCESS;
    times->end_ns = kj_now_ns();
    land(&flight, flight.sent);
    return flight.failed ? "the driver failed to repeat it" : NULL;
}
