#include "replay/opencl/quiet.h"

#include "hooks/opencl/pending.h"
#include "hooks/opencl/queues.h"
#include "os/os.h"

#include <stdatomic.h>
#include <stdlib.h>

/* How long nothing may finish before the wait is given up. */
#define PATIENCE_NS (10 * KJ_SECOND)
#define PATIENCE_WITH_USER_EVENTS_NS (300 * KJ_MILLISECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER;
static bool closed;
/* Threads inside the gate, and callbacks that have yet to end. Callbacks pass a closed gate,
 * because holding up a driver's thread could hold up the replay. */
static atomic_long busy;
static atomic_long unset_user_events;
static _Thread_local int depth, callback_depth;

static void reset_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&opened, NULL);
    closed = false;
    busy = depth > 0;
}

static __attribute__((constructor)) void survive_forks(void)
{
    pthread_atfork(NULL, NULL, reset_in_child);
}

void kj_cl_enter_gate(void)
{
    if (depth++)
        return;
    pthread_mutex_lock(&lock);
    while (closed && !callback_depth)
        pthread_cond_wait(&opened, &lock);
    busy++;
    pthread_mutex_unlock(&lock);
}

void kj_cl_leave_gate(void)
{
    if (!--depth)
        busy--;
}

bool kj_cl_may_wait(void)
{
    return depth == 1 && !callback_depth;
}

static void set_gate(bool close)
{
    pthread_mutex_lock(&lock);
    closed = close;
    pthread_cond_broadcast(&opened);
    pthread_mutex_unlock(&lock);
}

void kj_cl_close_gate(void)
{
    set_gate(true);
}

void kj_cl_open_gate(void)
{
    set_gate(false);
}

/* Makes the wait for quiet cover everything that is in the queue now. */
static bool mark(const struct kj_cl *cl, cl_command_queue queue)
{
    cl_event marker;
    cl_int status =
        cl->clEnqueueMarker ? cl->clEnqueueMarker(queue, &marker) : CL_INVALID_OPERATION;
    if (status == CL_SUCCESS)
        kj_cl_hold(cl, queue, marker, NULL, (struct kj_cl_call_times){0});
    return status == CL_SUCCESS;
}

static long count_unfinished(const struct kj_cl *cl, cl_uint count, const cl_event *events)
{
    long unfinished = 0;
    for (cl_uint i = 0; events && i < count; i++) {
        cl_int status = CL_QUEUED;
        cl->clGetEventInfo(events[i], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                           NULL);
        unfinished += status > CL_COMPLETE;
    }
    return unfinished;
}

static void flush_queue_of(const struct kj_cl *cl, cl_event event)
{
    cl->clFlush(kj_cl_queue_of_event(cl, event));
}

bool kj_cl_wait_for_quiet(const struct kj_cl *cl, cl_command_queue queue, cl_uint wait_count,
                          const cl_event *waits)
{
    if (!mark(cl, queue))
        return false;
    int64_t progress_ns = 0;
    for (long before = -1;;) {
        /* In this order, since a busy thread may yet add a command. */
        long left = busy - 1;
        kj_cl_collect(KJ_CL_FULLY);
        left += (long)kj_cl_count_held(flush_queue_of) + count_unfinished(cl, wait_count, waits);
        if (left <= 0)
            return true;
        int64_t now_ns = kj_now_ns();
        if (before < 0 || left < before) {
            progress_ns = now_ns;
            before = left;
        }
        if (now_ns - progress_ns > (unset_user_events ? PATIENCE_WITH_USER_EVENTS_NS : PATIENCE_NS))
            return false;
        kj_sleep_until(now_ns + KJ_MILLISECOND);
    }
}

#define UNMAP(unused, name, parameters, arguments, ...)                                            \
    cl_int kj_##name(const struct kj_cl *cl, cl_command_queue queue, KJ_LIST parameters,           \
                     KJ_CL_WAITS)                                                                  \
    {                                                                                              \
        cl_int status = cl->name(queue, KJ_LIST arguments, wait_count, waits, event);              \
        if (status == CL_SUCCESS)                                                                  \
            mark(cl, queue);                                                                       \
        return status;                                                                             \
    }
KJ_CL_UNMAPS(UNMAP, )

cl_event kj_clCreateUserEvent(const struct kj_cl *cl, cl_context context, cl_int *error)
{
    cl_event event = cl->clCreateUserEvent(context, error);
    unset_user_events += event != NULL;
    return event;
}

cl_int kj_clSetUserEventStatus(const struct kj_cl *cl, cl_event event, cl_int status)
{
    cl_int result = cl->clSetUserEventStatus(event, status);
    unset_user_events -= result == CL_SUCCESS;
    return result;
}

struct callback {
    kj_cl_event_notify notify;
    void *data;
};

static void CL_CALLBACK run_callback(cl_event event, cl_int status, void *data)
{
    struct callback callback = *(struct callback *)data;
    free(data);
    callback_depth++;
    callback.notify(event, status, callback.data);
    callback_depth--;
    busy--;
}

cl_int kj_clSetEventCallback(const struct kj_cl *cl, cl_event event, cl_int status,
                             kj_cl_event_notify notify, void *data)
{
    if (!notify)
        return cl->clSetEventCallback(event, status, notify, data);
    struct callback *callback = malloc(sizeof *callback);
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    *callback = (struct callback){notify, data};
    busy++;
    cl_int result = cl->clSetEventCallback(event, status, run_callback, callback);
    if (result != CL_SUCCESS) {
        busy--;
        free(callback);
    }
    return result;
}
