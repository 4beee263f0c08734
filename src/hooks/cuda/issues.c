#include "hooks/cuda/issues.h"

#include "hooks/cuda/output.h"
#include "hooks/cuda/text.h"

#include <stdatomic.h>

enum { ALLOWED = 1, WANTED = 2, NOTING = ALLOWED | WANTED };

/* More than can be launched while one record makes its way through the GPU and CUPTI. */
enum { CAPACITY = 1 << 17 };

static atomic_uint state;
static bool issues_work[KJ_CUPTI_CALL_IDS];

/* The latest calls, in the order of their correlation numbers. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct issue {
    uint32_t correlation, thread;
    int64_t time_ns;
} ring[CAPACITY];
static uint64_t count;

static bool choose(uint32_t id, const char *name)
{
    issues_work[id] = kj_starts_with(name, "cuLaunch") || kj_starts_with(name, "cuGraphLaunch") ||
                      kj_starts_with(name, "cuMemcpy") || kj_starts_with(name, "cuMemset");
    return issues_work[id];
}

static void raise_flag(unsigned flag)
{
    if (state & flag)
        return;
    if (atomic_fetch_or(&state, flag) == (NOTING & ~flag))
        kj_cupti_watch_calls(choose);
}

void kj_issues_allow(void)
{
    raise_flag(ALLOWED);
}

void kj_issues_want(void)
{
    raise_flag(WANTED);
}

static struct issue *at(uint64_t index)
{
    return &ring[index % CAPACITY];
}

static uint64_t oldest(void)
{
    return count > CAPACITY ? count - CAPACITY : 0;
}

/* The numbers wrap. */
static bool precedes(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b) < 0;
}

void kj_issues_note(uint32_t id, const struct kj_cupti_call *call)
{
    if (call->site != KJ_CUPTI_ENTER || id >= KJ_CUPTI_CALL_IDS || !issues_work[id])
        return;
    struct issue issue = {call->correlation, kj_cuda_thread(), kj_now_ns()};
    pthread_mutex_lock(&lock);
    uint64_t place = count++;
    for (; place > oldest() && precedes(issue.correlation, at(place - 1)->correlation); place--)
        *at(place) = *at(place - 1);
    *at(place) = issue;
    pthread_mutex_unlock(&lock);
}

void kj_issues_recall(uint32_t correlation, struct kj_launch_record *launch)
{
    if (state != NOTING)
        return;
    pthread_mutex_lock(&lock);
    uint64_t low = oldest(), high = count;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (precedes(at(middle)->correlation, correlation))
            low = middle + 1;
        else
            high = middle;
    }
    if (low < count && at(low)->correlation == correlation) {
        launch->issued_ns = at(low)->time_ns;
        launch->thread = at(low)->thread;
    }
    pthread_mutex_unlock(&lock);
}
