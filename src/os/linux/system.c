#include "os/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * KJ_SECOND + now.tv_nsec;
}

static struct timespec to_timespec(int64_t time_ns)
{
    return (struct timespec){.tv_sec = time_ns / KJ_SECOND, .tv_nsec = time_ns % KJ_SECOND};
}

int64_t kj_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t kj_uptime_ns(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

int64_t kj_wall_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

void kj_sleep_until(int64_t time_ns)
{
    struct timespec until = to_timespec(time_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

uint32_t kj_process_id(void)
{
    return (uint32_t)getpid();
}

uint32_t kj_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

const char *kj_program_name(void)
{
    return program_invocation_short_name;
}

bool kj_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure == 0;
}

void kj_alarm_init(struct kj_alarm *alarm)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&alarm->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&alarm->lock, NULL);
    alarm->rung = false;
}

void kj_alarm_ring(struct kj_alarm *alarm)
{
    pthread_mutex_lock(&alarm->lock);
    alarm->rung = true;
    pthread_cond_signal(&alarm->changed);
    pthread_mutex_unlock(&alarm->lock);
}

bool kj_alarm_wait_until(struct kj_alarm *alarm, int64_t time_ns)
{
    struct timespec until = to_timespec(time_ns);
    pthread_mutex_lock(&alarm->lock);
    while (!alarm->rung && pthread_cond_timedwait(&alarm->changed, &alarm->lock, &until) == 0)
        continue;
    bool rung = alarm->rung;
    alarm->rung = false;
    pthread_mutex_unlock(&alarm->lock);
    return rung;
}

void *kj_library_open(const char *name)
{
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

void *kj_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

const char *kj_library_error(void)
{
    const char *text = dlerror();
    return text ? text : "no cause given";
}
