#include "os/posix/native.h"

#include <dlfcn.h>
#include <unistd.h>

int64_t kj_wall_ns(void)
{
    return kj_read_clock(CLOCK_REALTIME);
}

uint32_t kj_process_id(void)
{
    return (uint32_t)getpid();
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
    kj_condition_init(&alarm->changed);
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
    pthread_mutex_lock(&alarm->lock);
    while (!alarm->rung && kj_condition_wait(&alarm->changed, &alarm->lock, time_ns))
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
