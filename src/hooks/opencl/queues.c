#include "hooks/opencl/queues.h"

#include "hooks/opencl/pending.h"
#include "hooks/opencl/routes.h"
#include "hooks/opencl/session.h"

#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1021, MAX_LIST = 64 };

/* An entry stays until its handle is given to a new queue, because events can outlive the
 * program's hold on their queue. So look-ups need no lock. */
static struct kj_cl_queue *_Atomic buckets[BUCKETS];
static atomic_uint queue_count;

static struct kj_cl_queue *find(cl_command_queue handle)
{
    struct kj_cl_queue *queue = buckets[(uintptr_t)handle % BUCKETS];
    while (queue && queue->handle != handle)
        queue = queue->next;
    return queue;
}

static void describe(const struct kj_cl *cl, struct kj_cl_queue *queue)
{
    const void *outer = kj_cl_begin_own_calls();
    cl_device_id device = NULL;
    cl_command_queue_properties flags = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    cl->clGetCommandQueueInfo(queue->handle, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    cl->clGetCommandQueueInfo(queue->handle, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    queue->device = device ? kj_cl_device(cl, device) : NULL;
    queue->in_order = !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    kj_cl_end_own_calls(outer);
}

static struct kj_cl_queue *add(const struct kj_cl *cl, cl_command_queue handle)
{
    struct kj_cl_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return NULL;
    queue->handle = handle;
    queue->number = ++queue_count;
    describe(cl, queue);
    struct kj_cl_queue *_Atomic *bucket = &buckets[(uintptr_t)handle % BUCKETS];
    while (!atomic_compare_exchange_weak(bucket, &queue->next, queue))
        continue;
    return queue;
}

const struct kj_cl_queue *kj_cl_queue(const struct kj_cl *cl, cl_command_queue handle)
{
    const struct kj_cl_queue *queue = find(handle);
    return queue ? queue : add(cl, handle);
}

static struct kj_cl_queue *created(const struct kj_cl *cl, cl_command_queue handle, bool hidden)
{
    struct kj_cl_queue *queue = handle ? find(handle) : NULL;
    if (queue)
        describe(cl, queue);
    else if (!handle || !(queue = add(cl, handle)))
        return NULL;
    free(queue->list);
    queue->list = NULL;
    queue->list_size = 0;
    queue->listed = false;
    queue->hidden = hidden;
    return queue;
}

static bool should_add_profiling(cl_command_queue_properties flags)
{
    return kj_cl_recording() && !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

cl_command_queue kj_clCreateCommandQueue(const struct kj_cl *cl, cl_context context,
                                         cl_device_id device, cl_command_queue_properties flags,
                                         cl_int *error)
{
    cl_command_queue handle = NULL;
    if (should_add_profiling(flags))
        handle =
            cl->clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, error);
    bool hidden = handle;
    if (!hidden)
        handle = cl->clCreateCommandQueue(context, device, flags, error);
    created(cl, handle, hidden);
    return handle;
}

/* Copies the list with profiling added, and gives its size in bytes. False to leave it alone. */
static bool add_profiling(const cl_queue_properties *list, cl_queue_properties with[MAX_LIST],
                          size_t *size)
{
    size_t length = 0, flags_at = 0;
    for (; list && list[length]; length += 2) {
        if (length + 5 > MAX_LIST)
            return false;
        memcpy(with + length, list + length, 2 * sizeof *list);
        if (list[length] == CL_QUEUE_PROPERTIES)
            flags_at = length + 1;
    }
    *size = list ? (length + 1) * sizeof *list : 0;
    if (!flags_at) {
        with[length] = CL_QUEUE_PROPERTIES;
        flags_at = length + 1;
    }
    bool wanted = should_add_profiling(with[flags_at]);
    with[flags_at] |= CL_QUEUE_PROFILING_ENABLE;
    return wanted;
}

static cl_command_queue create_from_list(const struct kj_cl *cl,
                                         __typeof__(clCreateCommandQueueWithProperties) *create,
                                         cl_context context, cl_device_id device,
                                         const cl_queue_properties *list, cl_int *error)
{
    cl_queue_properties with[MAX_LIST] = {0};
    size_t size = 0;
    cl_command_queue handle =
        add_profiling(list, with, &size) ? create(context, device, with, error) : NULL;
    bool hidden = handle;
    if (!hidden)
        handle = create(context, device, list, error);
    struct kj_cl_queue *queue = created(cl, handle, hidden);
    if (queue && hidden) {
        queue->listed = true;
        if (size && (queue->list = malloc(size)))
            memcpy(queue->list, list, queue->list_size = size);
    }
    return handle;
}

cl_command_queue kj_clCreateCommandQueueWithProperties(const struct kj_cl *cl, cl_context context,
                                                       cl_device_id device,
                                                       const cl_queue_properties *list,
                                                       cl_int *error)
{
    return create_from_list(cl, cl->clCreateCommandQueueWithProperties, context, device, list,
                            error);
}

cl_command_queue kj_clCreateCommandQueueWithPropertiesKHR(const struct kj_cl *cl,
                                                          cl_context context, cl_device_id device,
                                                          const cl_queue_properties *list,
                                                          cl_int *error)
{
    return create_from_list(cl, cl->clCreateCommandQueueWithPropertiesKHR, context, device, list,
                            error);
}

cl_int kj_cl_answer(const void *answer, size_t answer_size, size_t capacity, void *value,
                    size_t *size)
{
    if (value && capacity < answer_size)
        return CL_INVALID_VALUE;
    if (value && answer_size)
        memcpy(value, answer, answer_size);
    if (size)
        *size = answer_size;
    return CL_SUCCESS;
}

cl_int kj_clGetCommandQueueInfo(const struct kj_cl *cl, cl_command_queue handle, KJ_CL_QUERY)
{
    const struct kj_cl_queue *queue = find(handle);
    bool hidden = queue && queue->hidden;
    size_t ignored;
    if (hidden && queue->listed && name == CL_QUEUE_PROPERTIES_ARRAY &&
        cl->clGetCommandQueueInfo(handle, name, 0, NULL, &ignored) == CL_SUCCESS)
        return kj_cl_answer(queue->list, queue->list_size, capacity, value, size);
    if (name == CL_QUEUE_REFERENCE_COUNT)
        kj_cl_collect(KJ_CL_FULLY);
    cl_int status = cl->clGetCommandQueueInfo(handle, name, capacity, value, size);
    if (hidden && name == CL_QUEUE_PROPERTIES && value && status == CL_SUCCESS)
        *(cl_command_queue_properties *)value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

cl_command_queue kj_cl_queue_of_event(const struct kj_cl *cl, cl_event event)
{
    cl_command_queue handle = NULL;
    cl->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle, NULL);
    return handle;
}

cl_int kj_clGetEventProfilingInfo(const struct kj_cl *cl, cl_event event, KJ_CL_QUERY)
{
    const struct kj_cl_queue *queue = find(kj_cl_queue_of_event(cl, event));
    if (queue && queue->hidden)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return cl->clGetEventProfilingInfo(event, name, capacity, value, size);
}
