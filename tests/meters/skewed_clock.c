/* Preloaded, this makes a process's steady clocks run 3 s ahead and gain 100 ppm. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#pragma GCC visibility push(default)

static const int64_t SECOND = 1000000000;
static int64_t origin_ns;

static int64_t to_ns(const struct timespec *time)
{
    return time->tv_sec * SECOND + time->tv_nsec;
}

static struct timespec from_ns(int64_t ns)
{
    return (struct timespec){ns / SECOND, ns % SECOND};
}

static int64_t true_now_ns(void)
{
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return to_ns(&now);
}

static int64_t skew_ns(void)
{
    origin_ns = origin_ns ? origin_ns : true_now_ns();
    return 3 * SECOND + (true_now_ns() - origin_ns) / 10000;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME)
        *now = from_ns(to_ns(now) + skew_ns());
    return status;
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *until, struct timespec *left)
{
    __typeof__(&clock_nanosleep) next = dlsym(RTLD_NEXT, "clock_nanosleep");
    struct timespec truly = from_ns(to_ns(until) - (flags & TIMER_ABSTIME ? skew_ns() : 0));
    return next(clock, flags, &truly, left);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *lock,
                           const struct timespec *until)
{
    struct timespec truly = from_ns(to_ns(until) - skew_ns());
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &truly);
}
