#include "hooks/cuda/hook.h"

#include "hooks/cuda/activity.h"
#include "hooks/cuda/devices.h"
#include "hooks/cuda/driver.h"
#include "hooks/cuda/issues.h"
#include "hooks/cuda/output.h"
#include "replay/cuda/turn.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define COLLECTION_INTERVAL_NS (200 * KJ_MILLISECOND)
#define ABRUPT_EXIT_LIMIT_NS (2 * KJ_SECOND)

static atomic_uint owner; /* the process that has a collector thread */
static atomic_bool tracing, ending;
static pthread_t collector;
static struct kj_alarm wake_up, ended;
static void (*next_exit)(int);

static void yield_cupti(void)
{
    tracing = false;
    kj_cuda_note("Another profiler in %s, such as torch.profiler, took CUPTI over, so the CUDA "
                 "kernels after that are missing and their energy counts as outside kernels. Run "
                 "the program without that profiler.",
                 kj_program_name());
}

static void collect(bool everything)
{
    if (tracing) {
        kj_cuda_describe_devices();
        if (!(everything ? kj_activity_collect_all() : kj_activity_collect()))
            yield_cupti();
    }
    kj_cuda_lock();
    if (everything)
        kj_cuda_close();
    else
        kj_cuda_flush();
    kj_cuda_unlock();
}

static void *keep_collecting(void *unused)
{
    while (!ending) {
        collect(false);
        kj_alarm_wait_until(&wake_up, kj_now_ns() + COLLECTION_INTERVAL_NS);
    }
    collect(true);
    kj_alarm_ring(&ended);
    return unused;
}

/* The collector does the work, because the caller may be a signal handler that holds any lock. */
static bool finish_by(int64_t limit_ns)
{
    if (owner != kj_process_id() || atomic_exchange(&ending, true))
        return false;
    kj_alarm_ring(&wake_up);
    return kj_alarm_wait_until(&ended, kj_now_ns() + limit_ns);
}

static void finish(void)
{
    if (finish_by(15 * KJ_SECOND))
        pthread_join(collector, NULL);
}

/* CUDA cannot be used in the child of a process that has started it. */
static void forget_parent(void)
{
    tracing = false;
    kj_cuda_abandon();
    kj_cuda_unlock();
}

static void register_fork_handlers(void)
{
    pthread_atfork(kj_cuda_lock, kj_cuda_unlock, forget_parent);
}

bool kj_cuda_hook_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
    kj_cuda_lock();
    if (owner != kj_process_id() && kj_cuda_open()) {
        ending = false;
        kj_alarm_init(&wake_up);
        kj_alarm_init(&ended);
        if (kj_thread_start(&collector, keep_collecting, NULL))
            owner = kj_process_id();
        else
            kj_cuda_abandon();
    }
    bool started = kj_cuda_is_open();
    kj_cuda_unlock();
    if (started)
        atexit(finish);
    return started;
}

static void on_resource(uint32_t id, const struct kj_cupti_resource *resource)
{
    uint32_t ordinal;
    if (id == KJ_CUPTI_CONTEXT_CREATED && kj_cupti.GetDeviceId(resource->context, &ordinal) == 0) {
        kj_cuda_lock();
        kj_cuda_device_id(ordinal, kj_now_ns());
        kj_cuda_unlock();
        kj_alarm_ring(&wake_up);
    } else if (id == KJ_CUPTI_CONTEXT_ENDING && !ending) {
        kj_cupti.ActivityFlushAll(KJ_CUPTI_FLUSH_FINISHED);
    }
}

static void on_callback(void *unused, uint32_t domain, uint32_t id, const void *data)
{
    (void)unused;
    if (!tracing)
        return;
    kj_cuda_replay_callback(domain, id, data);
    if (domain == KJ_CUPTI_DRIVER_CALLS)
        kj_issues_note(id, data);
    else if (domain == KJ_CUPTI_RESOURCES)
        on_resource(id, data);
}

static bool explain(int status, struct kj_error *error)
{
    const char *name = "an unknown error";
    kj_cupti.GetResultString(status, &name);
    if (status == KJ_CUPTI_IN_USE)
        return KJ_FAIL(error, "another profiler or debugger, such as Nsight, cuda-gdb or "
                              "torch.profiler, holds CUPTI. Run the program without it");
    return KJ_FAIL(error,
                   "CUPTI did not start (%s). It may not suit this driver or GPU: set %s to the "
                   "libcupti.so of the CUDA version that nvidia-smi shows",
                   name, KJ_CUPTI_VARIABLE);
}

static bool start_tracing(struct kj_error *error)
{
    int version = 0;
    if (!kj_driver_load(error))
        return false;
    kj_driver.DriverGetVersion(&version);
    if (!kj_cupti_load(version, error))
        return false;
    int status = kj_cupti.Subscribe(&kj_cupti.subscriber, on_callback, NULL);
    if (status != 0)
        return explain(status, error);
    status = kj_activity_start();
    if (status != 0) {
        kj_cupti.Unsubscribe(kj_cupti.subscriber);
        return explain(status, error);
    }
    tracing = true;
    kj_cupti.EnableCallback(1, kj_cupti.subscriber, KJ_CUPTI_RESOURCES, KJ_CUPTI_CONTEXT_CREATED);
    kj_cupti.EnableCallback(1, kj_cupti.subscriber, KJ_CUPTI_RESOURCES, KJ_CUPTI_CONTEXT_ENDING);
    kj_issues_allow();
    kj_cuda_replay_start();
    /* Exit handlers run last to first, and ours must come before CUPTI's own. */
    atexit(finish);
    return true;
}

/* The driver calls this as CUDA starts. */
KJ_EXPORT int InitializeInjection(void)
{
    struct kj_error error;
    if (!tracing && kj_cuda_hook_start() && !start_tracing(&error))
        kj_cuda_note("The CUDA kernels of %s were not traced, because %s.", kj_program_name(),
                     error.text);
    return 1;
}

/* libkerjoule calls this before its first region. */
KJ_EXPORT void kj_cuda_expect_regions(void)
{
    kj_issues_want();
}

__attribute__((constructor)) static void find_next_exit(void)
{
    next_exit = dlsym(RTLD_NEXT, "_exit");
}

/* Python's multiprocessing ends its workers this way. It reaches us when we are preloaded. */
KJ_EXPORT void _exit(int status)
{
    finish_by(ABRUPT_EXIT_LIMIT_NS);
    if (!next_exit)
        find_next_exit();
    next_exit(status);
    abort();
}

KJ_EXPORT void _Exit(int status)
{
    _exit(status);
}
