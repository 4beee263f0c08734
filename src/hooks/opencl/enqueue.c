/* The commands that are traced. Each gets an event, whether or not the program asked for one. */
#include "hooks/opencl/enqueue.h"

#include "hooks/opencl/pending.h"
#include "hooks/opencl/queues.h"
#include "hooks/opencl/routes.h"
#include "hooks/opencl/session.h"

/* Timing a call's return costs a clock reading, so in a rapid series only some are timed. */
enum { TIME_EVERY = 32, RAPID_NS = 100000 };

struct call {
    cl_event own, *event, *outer;
    bool traced;
    int64_t issued_ns;
};

static _Thread_local struct {
    cl_event *event; /* of the call in progress */
    int64_t last_issued_ns;
    unsigned calls;
} thread;

/* Gives the place for the event. A driver may make one command by calling another. */
static inline cl_event *begin(struct call *call, cl_event *event)
{
    call->traced = !(event && event == thread.event) && kj_cl_recording();
    if (!call->traced)
        return event;
    call->outer = thread.event;
    call->own = NULL;
    call->issued_ns = kj_now_ns();
    return thread.event = call->event = event ? event : &call->own;
}

/* True if there is a command to record. */
static inline bool returned(struct call *call, bool succeeded)
{
    if (call->traced)
        thread.event = call->outer;
    return call->traced && succeeded;
}

static inline void record(const struct kj_cl *cl, struct call *call, cl_command_queue queue,
                          struct kj_cl_work work)
{
    bool timed =
        ++thread.calls % TIME_EVERY == 0 || call->issued_ns - thread.last_issued_ns > RAPID_NS;
    struct kj_cl_call_times times = {call->issued_ns, timed ? kj_now_ns() : 0};
    thread.last_issued_ns = call->issued_ns;
    if (call->event != &call->own)
        cl->clRetainEvent(*call->event);
    kj_cl_hold(cl, queue, *call->event, &work, times);
}

size_t kj_cl_volume(const size_t *box, cl_uint dimensions)
{
    size_t product = box ? 1 : 0;
    for (cl_uint i = 0; box && i < dimensions; i++)
        product *= box[i];
    return product;
}

static size_t image_bytes(const struct kj_cl *cl, cl_mem image, const size_t *box)
{
    size_t element = 0;
    if (cl->clGetImageInfo)
        cl->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
    return element * kj_cl_volume(box, 3);
}

static struct kj_cl_work transfer(const char *label, size_t bytes)
{
    return (struct kj_cl_work){.label = label, .activity = KJ_TRANSFER, .size = (int64_t)bytes};
}

#define TRANSFER(unused, name, parameters, arguments, label, bytes)                                \
    cl_int kj_##name(const struct kj_cl *cl, cl_command_queue queue, KJ_LIST parameters,           \
                     KJ_CL_WAITS)                                                                  \
    {                                                                                              \
        struct call call;                                                                          \
        cl_int status =                                                                            \
            cl->name(queue, KJ_LIST arguments, wait_count, waits, begin(&call, event));            \
        if (returned(&call, status == CL_SUCCESS))                                                 \
            record(cl, &call, queue, transfer(label, bytes));                                      \
        return status;                                                                             \
    }
KJ_CL_TRANSFERS(TRANSFER, )
KJ_CL_EXTENSION_TRANSFERS(TRANSFER, )

void *kj_clEnqueueMapBuffer(const struct kj_cl *cl, cl_command_queue queue, cl_mem mem,
                            cl_bool block, cl_map_flags flags, size_t at, size_t size, KJ_CL_WAITS,
                            cl_int *error)
{
    struct call call;
    void *host = cl->clEnqueueMapBuffer(queue, mem, block, flags, at, size, wait_count, waits,
                                        begin(&call, event), error);
    if (returned(&call, host))
        record(cl, &call, queue, transfer("map", size));
    return host;
}

void *kj_clEnqueueMapImage(const struct kj_cl *cl, cl_command_queue queue, cl_mem mem,
                           cl_bool block, cl_map_flags flags, const size_t *at, const size_t *box,
                           size_t *row, size_t *slice, KJ_CL_WAITS, cl_int *error)
{
    struct call call;
    void *host = cl->clEnqueueMapImage(queue, mem, block, flags, at, box, row, slice, wait_count,
                                       waits, begin(&call, event), error);
    if (returned(&call, host))
        record(cl, &call, queue, transfer("map", image_bytes(cl, mem, box)));
    return host;
}

cl_int kj_cl_trace_launch(const struct kj_cl *cl, const struct kj_cl_launch *launch)
{
    struct call call;
    cl_event *event = begin(&call, launch->event);
    cl_int status =
        launch->is_task
            ? cl->clEnqueueTask(launch->queue, launch->kernel, launch->wait_count, launch->waits,
                                event)
            : cl->clEnqueueNDRangeKernel(launch->queue, launch->kernel, launch->dimensions,
                                         launch->offset, launch->global, launch->local,
                                         launch->wait_count, launch->waits, event);
    if (returned(&call, status == CL_SUCCESS)) {
        size_t size = kj_cl_volume(launch->global, launch->dimensions);
        record(cl, &call, launch->queue,
               (struct kj_cl_work){.kernel = launch->kernel, .size = (int64_t)size});
    }
    return status;
}

#ifndef KJ_CL_REPLAY
cl_int kj_cl_launch(const struct kj_cl *cl, const struct kj_cl_launch *launch)
{
    return kj_cl_trace_launch(cl, launch);
}
#endif

cl_int kj_clEnqueueNDRangeKernel(const struct kj_cl *cl, cl_command_queue queue, cl_kernel kernel,
                                 cl_uint dimensions, const size_t *offset, const size_t *global,
                                 const size_t *local, KJ_CL_WAITS)
{
    return kj_cl_launch(cl, &(struct kj_cl_launch){queue, kernel, dimensions, offset, global, local,
                                                   wait_count, waits, event, false});
}

cl_int kj_clEnqueueTask(const struct kj_cl *cl, cl_command_queue queue, cl_kernel kernel,
                        KJ_CL_WAITS)
{
    static const size_t one = 1;
    return kj_cl_launch(cl, &(struct kj_cl_launch){queue, kernel, 1, NULL, &one, &one, wait_count,
                                                   waits, event, true});
}

cl_int kj_clEnqueueNativeKernel(const struct kj_cl *cl, cl_command_queue queue, kj_cl_native run,
                                void *block, size_t size, cl_uint count, const cl_mem *mems,
                                const void **places, KJ_CL_WAITS)
{
    struct call call;
    cl_int status = cl->clEnqueueNativeKernel(queue, run, block, size, count, mems, places,
                                              wait_count, waits, begin(&call, event));
    if (returned(&call, status == CL_SUCCESS))
        record(cl, &call, queue, (struct kj_cl_work){.label = "native kernel"});
    return status;
}

/* The driver gives one event for everything that was recorded in the buffer. */
cl_int kj_clEnqueueCommandBufferKHR(const struct kj_cl *cl, cl_uint count, cl_command_queue *queues,
                                    void *buffer, KJ_CL_WAITS)
{
    struct call call;
    cl_int status = cl->clEnqueueCommandBufferKHR(count, queues, buffer, wait_count, waits,
                                                  begin(&call, event));
    if (returned(&call, status == CL_SUCCESS)) {
        const void *outer = kj_cl_begin_own_calls();
        cl_command_queue queue = kj_cl_queue_of_event(cl, *call.event);
        kj_cl_end_own_calls(outer);
        record(cl, &call, queue,
               (struct kj_cl_work){.label = "command buffer", .is_command_buffer = true});
    }
    return status;
}
