/* A command's times are settled when it is enqueued: it starts when the device is next free. */
#include "objects.h"
#include "os/os.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LATENCY_NS = 5000, TRANSFER_NS = 2000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void log_kernel(const char *name, cl_event event)
{
    const char *path = getenv("FAKE_OPENCL_LOG");
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT, 0600) : -1;
    if (file < 0)
        return;
    /* Whole nanoseconds read the same in every locale. */
    dprintf(file, "%s,%llde-9,%llde-9,%d\n", name, (long long)event->start_ns,
            (long long)event->end_ns, event->device->number);
    close(file);
}

static cl_int schedule(cl_command_queue queue, const char *kernel, int64_t duration_ns,
                       cl_bool block, cl_event *result)
{
    cl_event event = fake_create(sizeof *event, NULL);
    cl_device_id device = event->device = queue->device;
    event->queue = queue;
    event->profiled = queue->flags & CL_QUEUE_PROFILING_ENABLE;
    pthread_mutex_lock(&lock);
    event->queued_ns = kj_now_ns();
    event->start_ns = event->queued_ns + LATENCY_NS;
    if (event->start_ns < device->busy_until_ns)
        event->start_ns = device->busy_until_ns;
    device->busy_until_ns = event->end_ns = event->start_ns + duration_ns;
    pthread_mutex_unlock(&lock);
    if (kernel)
        log_kernel(kernel, event);
    if (block)
        kj_sleep_until(event->end_ns);
    if (result)
        *result = event;
    return result ? CL_SUCCESS : fake_release(event);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              KJ_CL_WAITS)
{
    if (dimensions < 1 || dimensions > 3)
        return CL_INVALID_WORK_DIMENSION;
    double us = fake_number(getenv("FAKE_OPENCL_KERNEL_US"), kernel->name, 100) *
                fake_number(queue->device->settings, "slowness", 1);
    return schedule(queue, kernel->name, (int64_t)(us * 1000), CL_FALSE, event);
}

/* Like a driver that calls its own exports, it goes through whatever interposes them. */
cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, KJ_CL_WAITS)
{
    __typeof__(clEnqueueNDRangeKernel) *launch = dlsym(RTLD_DEFAULT, "clEnqueueNDRangeKernel");
    return launch(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem mem, cl_bool block, size_t at,
                           size_t size, void *host, KJ_CL_WAITS)
{
    memcpy(host, mem->bytes + at, size);
    return schedule(queue, NULL, TRANSFER_NS, block, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem mem, cl_bool block, size_t at,
                            size_t size, const void *host, KJ_CL_WAITS)
{
    memcpy(mem->bytes + at, host, size);
    return schedule(queue, NULL, TRANSFER_NS, block, event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_at,
                           size_t to_at, size_t size, KJ_CL_WAITS)
{
    memmove(to->bytes + to_at, from->bytes + from_at, size);
    return schedule(queue, NULL, TRANSFER_NS, CL_FALSE, event);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem mem, const void *pattern, size_t period,
                           size_t at, size_t size, KJ_CL_WAITS)
{
    for (size_t done = 0; done < size; done += period)
        memcpy(mem->bytes + at + done, pattern, period);
    return schedule(queue, NULL, TRANSFER_NS, CL_FALSE, event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, KJ_CL_WAITS)
{
    return schedule(queue, NULL, 0, CL_FALSE, event);
}

cl_int clFlush(cl_command_queue queue)
{
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue)
{
    pthread_mutex_lock(&lock);
    int64_t until_ns = queue->device->busy_until_ns;
    pthread_mutex_unlock(&lock);
    kj_sleep_until(until_ns);
    return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; i < count; i++)
        kj_sleep_until(events[i]->end_ns);
    return CL_SUCCESS;
}

static cl_int status_of(cl_event event)
{
    int64_t now_ns = kj_now_ns();
    return now_ns >= event->end_ns     ? CL_COMPLETE
           : now_ns >= event->start_ns ? CL_RUNNING
                                       : CL_SUBMITTED;
}

cl_int clGetEventInfo(cl_event event, KJ_CL_QUERY)
{
    return name == CL_EVENT_COMMAND_QUEUE              ? ANSWER(cl_command_queue, event->queue)
           : name == CL_EVENT_COMMAND_EXECUTION_STATUS ? ANSWER(cl_int, status_of(event))
           : name == CL_EVENT_REFERENCE_COUNT          ? ANSWER(cl_uint, event->references)
                                                       : CL_INVALID_VALUE;
}

cl_int clGetEventProfilingInfo(cl_event event, KJ_CL_QUERY)
{
    if (!event->profiled || status_of(event) != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    int64_t host_ns = name == CL_PROFILING_COMMAND_END     ? event->end_ns
                      : name == CL_PROFILING_COMMAND_START ? event->start_ns
                                                           : event->queued_ns;
    double ahead_ns = 1e9 * fake_number(event->device->settings, "offset_s", 1000) +
                      1e-6 * fake_number(event->device->settings, "drift_ppm", 50) * host_ns;
    return ANSWER(cl_ulong, (cl_ulong)(host_ns + (int64_t)ahead_ns));
}

cl_int clRetainEvent(cl_event event)
{
    event->references++;
    return CL_SUCCESS;
}

cl_int clReleaseEvent(cl_event event)
{
    return fake_release(event);
}
