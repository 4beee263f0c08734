#include "os/posix/native.h"

#include <stdlib.h>

/* The clock of mach_absolute_time, which also stamps IOReport's values. */
int64_t kj_now_ns(void)
{
    return (int64_t)clock_gettime_nsec_np(CLOCK_UPTIME_RAW);
}

int64_t kj_uptime_ns(void)
{
    return (int64_t)clock_gettime_nsec_np(CLOCK_MONOTONIC_RAW);
}

void kj_sleep_until(int64_t time_ns)
{
    while (kj_now_ns() < time_ns) {
        struct timespec left = kj_time_left(time_ns);
        nanosleep(&left, NULL);
    }
}

uint32_t kj_thread_id(void)
{
    uint64_t id = 0;
    pthread_threadid_np(NULL, &id);
    return (uint32_t)id;
}

const char *kj_program_name(void)
{
    return getprogname();
}

void kj_condition_init(pthread_cond_t *condition)
{
    pthread_cond_init(condition, NULL);
}

bool kj_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t until_ns)
{
    struct timespec left = kj_time_left(until_ns);
    return (left.tv_sec || left.tv_nsec) &&
           pthread_cond_timedwait_relative_np(condition, lock, &left) == 0;
}
