#include "load/meter.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { KEPT = 1 << 16 };

struct change {
    double time_s, joules, watts;
};

static struct history {
    uint64_t count;
    struct change changes[KEPT];
} * history;
static int handle;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void map_history(void)
{
    const char *path = getenv("FAKE_METER");
    if (!path)
        return;
    handle = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (handle < 0 || ftruncate(handle, sizeof *history) != 0)
        abort();
    history = mmap(NULL, sizeof *history, PROT_READ | PROT_WRITE, MAP_SHARED, handle, 0);
}

static bool lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, map_history);
    if (!history)
        return false;
    pthread_mutex_lock(&mutex);
    flock(handle, LOCK_EX);
    return true;
}

static void unlock(void)
{
    flock(handle, LOCK_UN);
    pthread_mutex_unlock(&mutex);
}

double fake_meter_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static struct change state_at(double time_s)
{
    for (uint64_t i = history->count; i > 0 && history->count - i < KEPT; i--) {
        struct change last = history->changes[(i - 1) % KEPT];
        if (last.time_s <= time_s)
            return (struct change){time_s, last.joules + last.watts * (time_s - last.time_s),
                                   last.watts};
    }
    return (struct change){time_s, 0, 0};
}

void fake_meter_add(double watts)
{
    if (!lock())
        return;
    struct change change = state_at(fake_meter_now_s());
    change.watts += watts;
    history->changes[history->count++ % KEPT] = change;
    unlock();
}

double fake_meter_joules(double ago_s)
{
    if (!lock())
        return 0;
    double joules = state_at(fake_meter_now_s() - ago_s).joules;
    unlock();
    return joules;
}

double fake_meter_watts(double window_s)
{
    if (!lock())
        return 0;
    struct change now = state_at(fake_meter_now_s()), before = state_at(now.time_s - window_s);
    unlock();
    return window_s > 0 ? (now.joules - before.joules) / window_s : now.watts;
}

double fake_meter_filtered_watts(double (*missing)(double x), double lag_s)
{
    if (!lock())
        return 0;
    double now_s = fake_meter_now_s(), watts = 0, later = 1;
    for (uint64_t i = history->count; i > 0 && history->count - i < KEPT && later > 1e-9; i--) {
        struct change change = history->changes[(i - 1) % KEPT];
        double earlier = missing((now_s - change.time_s) / lag_s);
        watts += change.watts * (later - earlier);
        later = earlier;
    }
    unlock();
    return watts;
}
