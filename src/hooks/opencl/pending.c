#include "hooks/opencl/pending.h"

#include "hooks/opencl/queues.h"
#include "hooks/opencl/routes.h"
#include "hooks/opencl/session.h"

#include <stdlib.h>
#include <string.h>

/* A thread collects its own commands after each BATCH, while their events are still in its cache.
 * If another thread is at it, it goes on, up to FRESH_LIMIT. */
enum { BATCH = 64, FRESH_LIMIT = 512, CHEAP_LIMIT = 1024, WATCHED_QUEUES = 16 };

/* PoCL gives the times of a marker behind the buffer. */
enum { SHORTEST_BUFFER_NS = 1000 };

struct command {
    const struct kj_cl *cl;
    cl_event event;
    struct kj_cl_device *device;
    struct kj_cl_call_times times;
    uint32_t kind; /* 0 if it is not to be recorded */
    uint32_t queue, thread;
    bool in_order, is_command_buffer;
};

/* One thread's commands. When the thread ends, another may take the log over. */
struct log {
    struct log *next;
    atomic_bool owned;
    uint32_t thread;
    struct kj_cl_kind_cache kinds;
    /* A ring that the owner fills without a lock. */
    struct command fresh[FRESH_LIMIT];
    atomic_size_t added, taken;
    /* Whoever holds the lock empties the ring, and keeps here what has not finished. */
    pthread_mutex_t lock;
    struct command *waiting;
    size_t count, capacity, unseen;
};

struct finished {
    struct kj_launch_record launch;
    struct kj_clock_record clock; /* unless its clock is 0 */
    struct kj_cl_device *device;
};

static struct log *_Atomic logs;
static _Thread_local struct log *own_log;
static pthread_key_t thread_end;

static void give_up_log(void *log)
{
    own_log = NULL;
    ((struct log *)log)->owned = false;
}

static void create_key(void)
{
    pthread_key_create(&thread_end, give_up_log);
}

static struct log *adopt_log(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    struct log *log = logs;
    while (log && atomic_exchange(&log->owned, true))
        log = log->next;
    if (!log) {
        if (!(log = calloc(1, sizeof *log)))
            return NULL;
        log->owned = true;
        pthread_mutex_init(&log->lock, NULL);
        while (!atomic_compare_exchange_weak(&logs, &log->next, log))
            continue;
    }
    log->thread = kj_thread_id();
    pthread_setspecific(thread_end, log);
    return own_log = log;
}

void kj_cl_disown_pending(void)
{
    for (struct log *log = logs; log; log = log->next) {
        pthread_mutex_init(&log->lock, NULL);
        log->taken = log->added;
        log->count = 0;
        log->owned = log == own_log;
    }
    if (own_log)
        own_log->thread = kj_thread_id();
}

static void drop(const struct command *command, enum kj_cl_loss cause)
{
    if (command->kind)
        kj_cl_lose(cause);
    command->cl->clReleaseEvent(command->event);
}

static bool make_room(struct log *log, size_t needed)
{
    size_t capacity = 2 * needed + FRESH_LIMIT;
    if (needed <= log->capacity && log->capacity <= 4 * capacity)
        return true;
    struct command *moved = realloc(log->waiting, capacity * sizeof *moved);
    if (moved) {
        log->waiting = moved;
        log->capacity = capacity;
    }
    return needed <= log->capacity;
}

static void take_fresh(struct log *log)
{
    size_t added = log->added, taken = log->taken;
    bool fits = make_room(log, log->count + added - taken);
    log->unseen += added - taken;
    for (; taken != added; taken++)
        if (fits)
            log->waiting[log->count++] = log->fresh[taken % FRESH_LIMIT];
        else
            drop(&log->fresh[taken % FRESH_LIMIT], KJ_CL_NO_MEMORY);
    atomic_store_explicit(&log->taken, taken, memory_order_release);
}

static cl_int status_of(const struct command *command)
{
    cl_int status = CL_COMPLETE;
    command->cl->clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                &status, NULL);
    return status;
}

/* 0 if the driver has none. */
static int64_t stamp(const struct command *command, cl_profiling_info name)
{
    cl_ulong time = 0;
    command->cl->clGetEventProfilingInfo(command->event, name, sizeof time, &time, NULL);
    return (int64_t)time;
}

static bool read_times(const struct command *command, struct finished *into)
{
    int64_t start_ns = stamp(command, CL_PROFILING_COMMAND_START);
    int64_t end_ns = stamp(command, CL_PROFILING_COMMAND_END);
    if (!start_ns || end_ns < start_ns) {
        kj_cl_lose(KJ_CL_UNTIMED);
        return false;
    }
    if (command->is_command_buffer && end_ns - start_ns < SHORTEST_BUFFER_NS)
        KJ_CL_NOTE_ONCE("The OpenCL driver times only the end of a command buffer, so its kernels' "
                        "energy counts as outside kernels. Enqueue them directly to measure them.");
    struct kj_cl_call_times call = command->times;
    into->launch = (struct kj_launch_record){command->kind, command->queue, command->thread,
                                             start_ns,      end_ns,         call.issued_ns};
    into->device = command->device;
    into->clock.clock = 0;
    if (call.returned_ns) {
        /* QUEUED is stamped inside the enqueue call. Without it, only looser bounds hold. */
        int64_t queued_ns = stamp(command, CL_PROFILING_COMMAND_QUEUED);
        bool sound = queued_ns && queued_ns <= start_ns;
        into->clock = (struct kj_clock_record){command->device->info.clock, call.issued_ns,
                                               sound ? call.returned_ns : kj_now_ns(),
                                               sound ? queued_ns : start_ns};
    }
    return true;
}

static void send(const struct finished *batch, size_t count)
{
    if (!count)
        return;
    struct kj_writer *writer = kj_cl_lock_stream();
    for (const struct finished *one = batch; one < batch + count; one++) {
        if (!kj_cl_kind_is_known(one->launch.kind)) {
            kj_cl_lose(KJ_CL_UNFINISHED);
            continue;
        }
        kj_write(writer, KJ_RECORD_LAUNCH, &one->launch);
        if (one->clock.clock)
            kj_cl_offer_clock(writer, one->device, &one->clock);
    }
    kj_cl_unlock_stream();
}

static void send_finished(struct log *log)
{
    struct finished batch[BATCH];
    uint32_t stalled[WATCHED_QUEUES] = {0}; /* in-order queues, whose later commands wait too */
    size_t kept = 0, ready = 0;
    for (size_t i = 0; i < log->count; i++) {
        const struct command *command = &log->waiting[i];
        uint32_t *stall = &stalled[command->queue % WATCHED_QUEUES];
        cl_int status = *stall == command->queue ? CL_QUEUED : status_of(command);
        if (status > CL_COMPLETE) {
            if (command->in_order)
                *stall = command->queue;
            log->waiting[kept++] = *command;
            continue;
        }
        /* A negative status means that the command was called off. */
        ready += status == CL_COMPLETE && command->kind && read_times(command, &batch[ready]);
        command->cl->clReleaseEvent(command->event);
        if (ready == BATCH) {
            send(batch, ready);
            ready = 0;
        }
    }
    send(batch, ready);
    log->count = kept;
    log->unseen = 0;
}

static void collect(struct log *log, enum kj_cl_effort effort, bool may_wait)
{
    if (may_wait ? pthread_mutex_lock(&log->lock) : pthread_mutex_trylock(&log->lock))
        return;
    const void *outer = kj_cl_begin_own_calls();
    take_fresh(log);
    /* A long backlog is gone through ever more rarely, which keeps the cost per command flat. */
    if (effort != KJ_CL_IF_CHEAP || log->count < CHEAP_LIMIT || log->unseen > log->count / 4)
        send_finished(log);
    while (effort == KJ_CL_FOR_THE_LAST_TIME && log->count)
        drop(&log->waiting[--log->count], KJ_CL_UNFINISHED);
    kj_cl_end_own_calls(outer);
    pthread_mutex_unlock(&log->lock);
}

void kj_cl_collect(enum kj_cl_effort effort)
{
    for (struct log *log = logs; log; log = log->next)
        collect(log, effort, effort != KJ_CL_IF_CHEAP);
}

void kj_cl_hold(const struct kj_cl *cl, cl_command_queue handle, cl_event event,
                const struct kj_cl_work *work, struct kj_cl_call_times times)
{
    struct log *log = own_log ? own_log : adopt_log();
    const struct kj_cl_queue *queue = kj_cl_queue(cl, handle);
    bool known = log && queue && queue->device;
    uint32_t kind = known && work ? kj_cl_kind(cl, &log->kinds, queue->device, work) : 0;
    if (!known || (work && !kind)) {
        drop(&(struct command){.cl = cl, .event = event, .kind = work != NULL}, KJ_CL_NO_MEMORY);
        return;
    }
    size_t added = atomic_load_explicit(&log->added, memory_order_relaxed);
    log->fresh[added++ % FRESH_LIMIT] = (struct command){cl,
                                                         event,
                                                         queue->device,
                                                         times,
                                                         kind,
                                                         queue->number,
                                                         log->thread,
                                                         queue->in_order,
                                                         work && work->is_command_buffer};
    atomic_store_explicit(&log->added, added, memory_order_release);
    bool full = added - log->taken == FRESH_LIMIT;
    if (full || added % BATCH == 0)
        collect(log, KJ_CL_IF_CHEAP, full);
}

size_t kj_cl_count_held(void (*visit)(const struct kj_cl *cl, cl_event event))
{
    size_t count = 0;
    for (struct log *log = logs; log; log = log->next) {
        pthread_mutex_lock(&log->lock);
        take_fresh(log);
        for (size_t i = 0; i < log->count; i++)
            if (i == 0 || log->waiting[i].queue != log->waiting[i - 1].queue)
                visit(log->waiting[i].cl, log->waiting[i].event);
        count += log->count;
        pthread_mutex_unlock(&log->lock);
    }
    return count;
}

static bool holds(struct log *log, cl_event event)
{
    take_fresh(log);
    for (size_t i = log->count; i-- > 0;)
        if (log->waiting[i].event == event)
            return true;
    return false;
}

cl_int kj_clGetEventInfo(const struct kj_cl *cl, cl_event event, KJ_CL_QUERY)
{
    struct log *log = name == CL_EVENT_REFERENCE_COUNT && value ? logs : NULL;
    if (log)
        kj_cl_collect(KJ_CL_IF_CHEAP);
    for (; log; log = log->next) {
        pthread_mutex_lock(&log->lock);
        if (holds(log, event))
            break;
        pthread_mutex_unlock(&log->lock);
    }
    cl_int status = cl->clGetEventInfo(event, name, capacity, value, size);
    if (log) {
        if (status == CL_SUCCESS)
            --*(cl_uint *)value;
        pthread_mutex_unlock(&log->lock);
    }
    return status;
}

/* Events keep other objects alive, so finished ones go before the program can tell. */

cl_int kj_clGetContextInfo(const struct kj_cl *cl, cl_context context, KJ_CL_QUERY)
{
    if (name == CL_CONTEXT_REFERENCE_COUNT)
        kj_cl_collect(KJ_CL_FULLY);
    return cl->clGetContextInfo(context, name, capacity, value, size);
}

cl_int kj_clReleaseCommandQueue(const struct kj_cl *cl, cl_command_queue queue)
{
    kj_cl_collect(KJ_CL_IF_CHEAP);
    return cl->clReleaseCommandQueue(queue);
}

cl_int kj_clReleaseContext(const struct kj_cl *cl, cl_context context)
{
    kj_cl_collect(KJ_CL_FULLY);
    return cl->clReleaseContext(context);
}

cl_int kj_clReleaseMemObject(const struct kj_cl *cl, cl_mem mem)
{
    kj_cl_collect(KJ_CL_IF_CHEAP);
    return cl->clReleaseMemObject(mem);
}
