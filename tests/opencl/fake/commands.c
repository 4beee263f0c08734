/* Memory changes when a command is enqueued; a thread for each device then spends its time. */
#include "load/meter.h"
#include "objects.h"
#include "os/os.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

/* Needs the lock, and lets go of it for the callback. */
static void advance(cl_event event, cl_int status)
{
    event->status = status;
    __typeof__(*event->callbacks) callback = event->callbacks[status];
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    if (callback.notify)
        callback.notify(event, status, callback.data);
    pthread_mutex_lock(&lock);
}

static void spend(cl_event event)
{
    pthread_mutex_unlock(&lock);
    if (event->watts != 0)
        fake_meter_add(event->watts);
    event->start_ns = kj_now_ns();
    if (event->duration_ns)
        kj_sleep_until(event->start_ns + event->duration_ns);
    if (event->watts != 0)
        fake_meter_add(-event->watts);
    event->end_ns = kj_now_ns();
    pthread_mutex_lock(&lock);
}

static void *work(void *argument)
{
    cl_device_id device = argument;
    prctl(PR_SET_TIMERSLACK, 1);
    pthread_mutex_lock(&lock);
    for (;;) {
        cl_event event = device->first;
        if (!event || (event->gate && event->gate->status != CL_COMPLETE)) {
            pthread_cond_wait(&changed, &lock);
            continue;
        }
        advance(event, CL_RUNNING);
        spend(event);
        device->first = event->next;
        advance(event, CL_COMPLETE);
        if (event->gate)
            fake_release(event->gate);
        fake_release(event);
    }
    return NULL;
}

static void wait_for(cl_event event)
{
    pthread_mutex_lock(&lock);
    while (event->status != CL_COMPLETE)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

static cl_event new_event(cl_command_queue queue)
{
    cl_event event = fake_create(sizeof *event, NULL);
    event->queue = queue;
    event->status = CL_SUBMITTED;
    return event;
}

static cl_int submit(cl_event event, cl_bool block, cl_uint wait_count, const cl_event *waits,
                     cl_event *result)
{
    cl_device_id device = event->device = event->queue->device;
    event->profiled = event->queue->flags & CL_QUEUE_PROFILING_ENABLE;
    event->references++;
    for (cl_uint i = 0; i < wait_count && !event->gate; i++)
        if (!waits[i]->queue)
            clRetainEvent(event->gate = waits[i]);
    pthread_mutex_lock(&lock);
    event->queued_ns = kj_now_ns();
    *(device->first ? &device->last->next : &device->first) = event;
    device->last = event;
    pthread_t worker;
    if (device->worker_process != kj_process_id() && kj_thread_start(&worker, work, device))
        device->worker_process = kj_process_id();
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    if (block)
        wait_for(event);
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
    if (kernel->counter)
        atomic_fetch_add((atomic_uint *)kernel->counter->bytes, 1);
    const char *settings = queue->device->settings;
    double groups = 1, units = fake_number(settings, "units", 4);
    for (cl_uint i = 0; i < dimensions; i++)
        groups *= (double)global[i] / (double)(local ? local[i] : 1);
    double us = fake_number(getenv("FAKE_OPENCL_KERNEL_US"), kernel->name, kernel->length_ns / 1e3);
    cl_event command = new_event(queue);
    command->duration_ns = (int64_t)(us * 1e3 * fake_number(settings, "slowness", 1));
    command->watts = fake_number(getenv("FAKE_OPENCL_KERNEL_W"), kernel->name, 0) +
                     fake_number(settings, "unit_w", 0) * (groups < units ? groups : units);
    return submit(command, CL_FALSE, wait_count, waits, event);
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
    return submit(new_event(queue), block, wait_count, waits, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem mem, cl_bool block, size_t at,
                            size_t size, const void *host, KJ_CL_WAITS)
{
    memcpy(mem->bytes + at, host, size);
    return submit(new_event(queue), block, wait_count, waits, event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_at,
                           size_t to_at, size_t size, KJ_CL_WAITS)
{
    memmove(to->bytes + to_at, from->bytes + from_at, size);
    return submit(new_event(queue), CL_FALSE, wait_count, waits, event);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem mem, const void *pattern, size_t period,
                           size_t at, size_t size, KJ_CL_WAITS)
{
    for (size_t done = 0; done < size; done += period)
        memcpy(mem->bytes + at + done, pattern, period);
    return submit(new_event(queue), CL_FALSE, wait_count, waits, event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, KJ_CL_WAITS)
{
    return submit(new_event(queue), CL_FALSE, wait_count, waits, event);
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    return clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
}

cl_int clFlush(cl_command_queue queue)
{
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue)
{
    return submit(new_event(queue), CL_TRUE, 0, NULL, NULL);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; i < count; i++)
        wait_for(events[i]);
    return CL_SUCCESS;
}

cl_event clCreateUserEvent(cl_context context, cl_int *error)
{
    if (error)
        *error = CL_SUCCESS;
    return new_event(NULL);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    pthread_mutex_lock(&lock);
    advance(event, CL_COMPLETE);
    pthread_mutex_unlock(&lock);
    return CL_SUCCESS;
}

cl_int clSetEventCallback(cl_event event, cl_int status,
                          void(CL_CALLBACK *notify)(cl_event, cl_int, void *), void *data)
{
    pthread_mutex_lock(&lock);
    bool passed = event->status <= status;
    event->callbacks[status].notify = passed ? NULL : notify;
    event->callbacks[status].data = data;
    pthread_mutex_unlock(&lock);
    if (passed)
        notify(event, status, data);
    return CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, KJ_CL_QUERY)
{
    return name == CL_EVENT_COMMAND_QUEUE              ? ANSWER(cl_command_queue, event->queue)
           : name == CL_EVENT_COMMAND_EXECUTION_STATUS ? ANSWER(cl_int, event->status)
           : name == CL_EVENT_REFERENCE_COUNT          ? ANSWER(cl_uint, event->references)
                                                       : CL_INVALID_VALUE;
}

cl_int clGetEventProfilingInfo(cl_event event, KJ_CL_QUERY)
{
    if (!event->profiled || event->status != CL_COMPLETE)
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
