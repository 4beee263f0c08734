#include "hooks/opencl/session.h"

#include "hooks/opencl/devices.h"
#include "hooks/opencl/kinds.h"
#include "hooks/opencl/pending.h"

#include <stdlib.h>

/* Well inside KJ_FLUSH_INTERVAL_NS, because pools of workers are commonly ended by a signal. */
#define ROUND_NS (50 * KJ_MILLISECOND)
/* A signal handler may have interrupted a thread that holds a lock which the last round needs. */
#define FINISH_LIMIT_NS (3 * KJ_SECOND)
#define FORK_LIMIT_NS (200 * KJ_MILLISECOND)

static _Atomic enum { CLOSED, OPEN, RECORDER_GONE } state;
static atomic_uint owner;
static atomic_bool exit_handler_set;
static atomic_long losses[KJ_CL_LOSSES];

static struct kj_stream stream = {.link.handle = -1, .writer.failed = true};
static pthread_mutex_t stream_lock = PTHREAD_MUTEX_INITIALIZER;
/* Held while our thread may be inside the driver. */
static pthread_mutex_t round_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_round_for_fork;
static struct kj_alarm stop, stopped;

struct kj_writer *kj_cl_lock_stream(void)
{
    pthread_mutex_lock(&stream_lock);
    return &stream.writer;
}

void kj_cl_unlock_stream(void)
{
    pthread_mutex_unlock(&stream_lock);
}

void kj_cl_lose(enum kj_cl_loss cause)
{
    losses[cause]++;
}

static void write_losses(struct kj_writer *writer)
{
    static const char *const causes[KJ_CL_LOSSES] = {
        [KJ_CL_UNTIMED] = "the OpenCL driver gave no times for them",
        [KJ_CL_UNFINISHED] = "the program ended without waiting for them",
        [KJ_CL_NO_MEMORY] = "the program ran out of memory",
    };
    for (int i = 0; i < KJ_CL_LOSSES; i++) {
        long launches = atomic_exchange(&losses[i], 0);
        if (launches)
            kj_write(writer, KJ_RECORD_LOSS, &(struct kj_loss_record){launches, causes[i]});
    }
}

/* True if another round should follow. */
static bool run_round(bool last)
{
    pthread_mutex_lock(&round_lock);
    kj_cl_collect(last ? KJ_CL_FOR_THE_LAST_TIME : KJ_CL_FULLY);
    pthread_mutex_unlock(&round_lock);
    struct kj_writer *writer = kj_cl_lock_stream();
    kj_cl_write_clocks(writer);
    write_losses(writer);
    bool heard = kj_writer_flush(writer);
    if (last) {
        kj_stream_close(&stream);
        state = heard ? CLOSED : RECORDER_GONE;
    } else if (!heard) {
        state = RECORDER_GONE;
    }
    kj_cl_unlock_stream();
    return !last;
}

static void *run_rounds(void *unused)
{
    (void)unused;
    while (run_round(kj_alarm_wait_until(&stop, kj_now_ns() + ROUND_NS) || state != OPEN))
        continue;
    kj_alarm_ring(&stopped);
    return NULL;
}

void kj_cl_finish(void)
{
    if (state != OPEN || owner != kj_process_id())
        return;
    kj_alarm_ring(&stop);
    kj_alarm_wait_until(&stopped, kj_now_ns() + FINISH_LIMIT_NS);
}

static void at_exit(void)
{
    exit_handler_set = false;
    kj_cl_finish();
}

/* The child should not inherit a driver's lock from our thread. But the driver itself may be
 * forking while it holds one, so the wait is limited. */
static void before_fork(void)
{
    int64_t limit_ns = kj_now_ns() + FORK_LIMIT_NS;
    while (!(holds_round_for_fork = pthread_mutex_trylock(&round_lock) == 0) &&
           kj_now_ns() < limit_ns)
        kj_sleep_until(kj_now_ns() + KJ_MILLISECOND);
    kj_cl_lock_stream();
}

static void after_fork_in_parent(void)
{
    kj_cl_unlock_stream();
    if (holds_round_for_fork)
        pthread_mutex_unlock(&round_lock);
}

static void init_alarms(void)
{
    kj_alarm_init(&stop);
    kj_alarm_init(&stopped);
}

static void after_fork_in_child(void)
{
    kj_stream_abandon(&stream);
    kj_cl_disown_pending();
    for (int i = 0; i < KJ_CL_LOSSES; i++)
        losses[i] = 0;
    if (state == OPEN)
        state = CLOSED;
    init_alarms();
    after_fork_in_parent();
    if (!holds_round_for_fork)
        pthread_mutex_init(&round_lock, NULL);
}

static void prepare_process(void)
{
    init_alarms();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static bool open_stream(void)
{
    if (!kj_stream_open(&stream, "OpenCL"))
        return false;
    kj_cl_forget_kinds();
    kj_cl_forget_devices();
    owner = kj_process_id();
    kj_alarm_wait_until(&stop, 0);
    kj_alarm_wait_until(&stopped, 0);
    pthread_t thread;
    if (kj_thread_start(&thread, run_rounds, NULL))
        return pthread_detach(thread) == 0;
    kj_write(&stream.writer, KJ_RECORD_NOTE,
             &(struct kj_note_record){"OpenCL kernels are missing because the program could not "
                                      "start another thread. Raise its limit with ulimit -u."});
    kj_stream_close(&stream);
    return false;
}

static bool start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_process);
    kj_cl_lock_stream();
    if (state == CLOSED)
        state = open_stream() ? OPEN : RECORDER_GONE;
    kj_cl_unlock_stream();
    /* Set after the driver's own handlers, so that it runs before them. */
    if (!atomic_exchange(&exit_handler_set, true))
        atexit(at_exit);
    return state == OPEN;
}

bool kj_cl_recording(void)
{
    return state == OPEN || (state == CLOSED && start());
}

void kj_cl_note(const char *sentence)
{
    if (!kj_cl_recording())
        return;
    kj_write(kj_cl_lock_stream(), KJ_RECORD_NOTE, &(struct kj_note_record){sentence});
    kj_cl_unlock_stream();
}
