#include "os/posix/native.h"

#include <sys/syscall.h>
#include <unistd.h>

int64_t kj_now_ns(void)
{
    return kj_read_clock(CLOCK_MONOTONIC);
}

int64_t kj_uptime_ns(void)
{
    return kj_read_clock(CLOCK_BOOTTIME);
}

void kj_sleep_until(int64_t time_ns)
{
    struct timespec until = kj_timespec(time_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

uint32_t kj_thread_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

const char *kj_program_name(void)
{
    return program_invocation_short_name;
}

void kj_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool kj_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t until_ns)
{
    struct timespec until = kj_timespec(until_ns);
    return pthread_cond_timedwait(condition, lock, &until) == 0;
}
