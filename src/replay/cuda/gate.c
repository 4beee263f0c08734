#include "replay/cuda/gate.h"

#include "os/os.h"
#include "replay/cuda/inventory.h"

#include <stdatomic.h>
#include <stdlib.h>

#define PATIENCE_NS (10 * KJ_SECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER;
static bool closed;
static atomic_int inside;
static _Thread_local int depth;
static _Thread_local bool is_ours;

bool kj_gate_enter(void)
{
    if (depth++)
        return false;
    pthread_mutex_lock(&lock);
    while (closed)
        pthread_cond_wait(&opened, &lock);
    inside++;
    pthread_mutex_unlock(&lock);
    return true;
}

bool kj_gate_is_outermost(void)
{
    return depth == 1;
}

/* The call that starts CUDA leaves without having entered. */
void kj_gate_leave(void)
{
    if (depth && !--depth)
        inside--;
}

bool kj_gate_is_our_thread(void)
{
    return is_ours;
}

static void set_closed(bool value)
{
    pthread_mutex_lock(&lock);
    closed = value;
    pthread_cond_broadcast(&opened);
    pthread_mutex_unlock(&lock);
}

bool kj_gate_close(void)
{
    set_closed(true);
    for (int64_t limit_ns = kj_now_ns() + PATIENCE_NS; inside > 1 && kj_now_ns() < limit_ns;)
        kj_sleep_until(kj_now_ns() + KJ_MILLISECOND);
    return inside == 1;
}

void kj_gate_open(void)
{
    set_closed(false);
}

struct job {
    void *context;
    void (*work)(void *);
    void *argument;
};

static bool adopt(void *context)
{
    is_ours = true;
    depth = 1;
    return kj_cu.CtxSetCurrent(context) == 0;
}

static void *do_job(void *argument)
{
    struct job *job = argument;
    if (!adopt(job->context))
        return NULL;
    job->work(job->argument);
    return job;
}

bool kj_work_in_context(void *context, void (*work)(void *), void *argument)
{
    pthread_t thread;
    void *done = NULL;
    struct job job = {context, work, argument};
    if (kj_thread_start(&thread, do_job, &job))
        pthread_join(thread, &done);
    return done != NULL;
}

/* The driver's wait has no time limit, so a thread does it and may be left behind. */
struct wait {
    void *context;
    struct kj_alarm over;
    bool succeeded;
    atomic_int holders;
};

static void let_go(struct wait *wait)
{
    if (--wait->holders == 0)
        free(wait);
}

static void *synchronise(void *argument)
{
    struct wait *wait = argument;
    wait->succeeded = adopt(wait->context) && kj_cu.CtxSynchronize() == 0;
    kj_alarm_ring(&wait->over);
    let_go(wait);
    return NULL;
}

static bool wait_for(void *context)
{
    pthread_t thread;
    struct wait *wait = malloc(sizeof *wait);
    if (!wait)
        return false;
    *wait = (struct wait){.context = context, .holders = 2};
    kj_alarm_init(&wait->over);
    if (!kj_thread_start(&thread, synchronise, wait)) {
        free(wait);
        return false;
    }
    pthread_detach(thread);
    bool succeeded = kj_alarm_wait_until(&wait->over, kj_now_ns() + PATIENCE_NS) && wait->succeeded;
    let_go(wait);
    return succeeded;
}

bool kj_wait_for_devices(void)
{
    for (size_t i = 0; i < kj_inventory.context_count; i++)
        if (!wait_for(kj_inventory.contexts[i]))
            return false;
    return true;
}
