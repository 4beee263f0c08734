/* Reads the sources on time. One thread serves all that answer at once; those that can block get
 * threads apart, so that they delay no other reading. */
#include "sensors/registry.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Millionths of one core that the threads may use together before sources are read less often. */
#define BUDGET 7000
#define LONGEST_SLEEP_NS (26 * KJ_TICK)
enum { MOST_STRETCH = 64, CHEAP_NS = 50000, CHEAP_GIVE_WAY_AT = 16 };

struct job {
    const struct kj_source *source;
    struct worker *worker;
    int64_t due_ns;
    int64_t cost_ns; /* of a read that nothing interrupts */
};

struct worker {
    struct kj_sampler *sampler;
    const char *name;
    pthread_t thread;
    struct kj_alarm alarm;
    unsigned served; /* the last request for fresh readings that it has met */
    int64_t stretch, budget_since_ns, budget_cpu_ns;
    int used;
    bool pushed; /* its pace is set elsewhere, so it is outside the budget */
};

struct kj_sampler {
    struct kj_sensors *sensors;
    int64_t origin_ns;
    struct job *jobs;
    struct worker *workers;
    size_t job_count, worker_count, running;
    pthread_mutex_t lock;
    pthread_cond_t served;
    atomic_uint requested;
    atomic_int used;
    atomic_bool stopping;
    int64_t checked_ns, slept_ns; /* an upper bound on the time spent suspended until then */
};

static void check_for_suspend(struct kj_sampler *sampler)
{
    int64_t before_ns = kj_now_ns(), uptime_ns = kj_uptime_ns(), after_ns = kj_now_ns();
    int64_t slept_ns = uptime_ns - after_ns - sampler->slept_ns;
    if (sampler->checked_ns && slept_ns > 50 * KJ_MILLISECOND) {
        char cause[64];
        snprintf(cause, sizeof cause, "the machine was suspended for %lld s",
                 (long long)((slept_ns + KJ_SECOND / 2) / KJ_SECOND));
        kj_emit(sampler->sensors, KJ_RECORD_GAP,
                &(struct kj_gap_record){0, sampler->checked_ns, after_ns, cause});
    }
    sampler->checked_ns = before_ns;
    sampler->slept_ns = uptime_ns - before_ns;
}

static int64_t thread_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * KJ_SECOND + used.tv_nsec;
}

static void keep_to_budget(struct worker *worker, int64_t now_ns)
{
    if (worker->pushed || now_ns - worker->budget_since_ns < KJ_SECOND)
        return;
    int64_t cpu_ns = thread_cpu_ns();
    int used =
        (int)((cpu_ns - worker->budget_cpu_ns) * 1000000 / (now_ns - worker->budget_since_ns));
    int total = atomic_fetch_add(&worker->sampler->used, used - worker->used) + used - worker->used;
    if (total > BUDGET && used > BUDGET / 8 && worker->stretch < MOST_STRETCH)
        worker->stretch *= 2;
    else if (total + used < BUDGET && worker->stretch > 1)
        worker->stretch /= 2;
    worker->used = used;
    worker->budget_since_ns = now_ns;
    worker->budget_cpu_ns = cpu_ns;
}

/* Reading a cheap source less often saves little, so it gives way last and least. */
static int64_t stretch_of(const struct job *job)
{
    int64_t stretch = job->worker->stretch;
    if (job->cost_ns >= CHEAP_NS)
        return stretch;
    return stretch >= CHEAP_GIVE_WAY_AT ? 2 : 1;
}

/* Readings lie on a grid of whole ticks, so that one waking serves many sources. Turns that were
 * missed are dropped, not made up in a bunch. */
static int64_t next_turn(const struct job *job, int64_t now_ns)
{
    const struct kj_source *source = job->source;
    int64_t interval_ns = source->interval_ns;
    if (!interval_ns)
        return now_ns;
    if (source->slowest_ns > interval_ns) {
        interval_ns *= stretch_of(job);
        interval_ns = interval_ns < source->slowest_ns ? interval_ns : source->slowest_ns;
    }
    if (!*source->thread && interval_ns > KJ_TICK)
        interval_ns -= interval_ns % KJ_TICK;
    int64_t earliest_ns = now_ns + interval_ns / 4;
    return earliest_ns + interval_ns -
           (earliest_ns - job->worker->sampler->origin_ns) % interval_ns;
}

static void run_job(struct job *job, bool fresh)
{
    int64_t before_ns = kj_now_ns();
    job->source->read(job->worker->sampler->sensors, job->source->state, fresh);
    int64_t after_ns = kj_now_ns(), took_ns = after_ns - before_ns;
    /* The estimate falls at once but rises slowly, so that being preempted does not count. */
    int64_t most_ns = job->cost_ns ? job->cost_ns + job->cost_ns / 2 + 1 : took_ns;
    job->cost_ns = took_ns < most_ns ? took_ns : most_ns;
    job->due_ns = next_turn(job, after_ns);
}

/* Returns when the next source is due. */
static int64_t read_sources(struct worker *worker, bool fresh)
{
    struct kj_sampler *sampler = worker->sampler;
    int64_t now_ns = kj_now_ns(), wake_ns = now_ns + LONGEST_SLEEP_NS;
    for (struct job *job = sampler->jobs; job < sampler->jobs + sampler->job_count; job++) {
        if (job->worker != worker)
            continue;
        if (fresh || job->due_ns <= now_ns)
            run_job(job, fresh);
        wake_ns = job->due_ns < wake_ns ? job->due_ns : wake_ns;
    }
    keep_to_budget(worker, now_ns);
    return wake_ns;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct kj_sampler *sampler = worker->sampler;
    while (!sampler->stopping) {
        unsigned request = sampler->requested;
        int64_t wake_ns = read_sources(worker, request != worker->served);
        if (worker == sampler->workers)
            check_for_suspend(sampler);
        if (request != worker->served) {
            pthread_mutex_lock(&sampler->lock);
            worker->served = request;
            pthread_cond_broadcast(&sampler->served);
            pthread_mutex_unlock(&sampler->lock);
        }
        kj_alarm_wait_until(&worker->alarm, wake_ns);
    }
    return NULL;
}

static struct worker *worker_named(struct kj_sampler *sampler, const char *name)
{
    struct worker *worker = sampler->workers;
    for (; worker->name; worker++)
        if (!strcmp(worker->name, name))
            return worker;
    *worker = (struct worker){
        .sampler = sampler, .name = name, .stretch = 1, .budget_since_ns = sampler->origin_ns};
    kj_alarm_init(&worker->alarm);
    sampler->worker_count++;
    return worker;
}

static void await_request(struct kj_sampler *sampler, unsigned request)
{
    pthread_mutex_lock(&sampler->lock);
    for (size_t i = 0; i < sampler->running; i++)
        while ((int)(request - sampler->workers[i].served) > 0)
            pthread_cond_wait(&sampler->served, &sampler->lock);
    pthread_mutex_unlock(&sampler->lock);
}

static void ring_all(struct kj_sampler *sampler)
{
    for (size_t i = 0; i < sampler->running; i++)
        kj_alarm_ring(&sampler->workers[i].alarm);
}

static void dismantle(struct kj_sensors *sensors)
{
    struct kj_sampler *sampler = sensors->sampler;
    sampler->stopping = true;
    ring_all(sampler);
    for (size_t i = 0; i < sampler->running; i++)
        pthread_join(sampler->workers[i].thread, NULL);
    kj_sink_detach(sensors);
    pthread_cond_destroy(&sampler->served);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler->jobs);
    free(sampler->workers);
    free(sampler);
    sensors->sampler = NULL;
}

static bool start_workers(struct kj_sampler *sampler, struct kj_sink sink)
{
    const struct kj_pointers *sources = &sampler->sensors->sources;
    sampler->jobs = calloc(sources->count + 1, sizeof *sampler->jobs);
    sampler->workers = calloc(sources->count + 2, sizeof *sampler->workers);
    if (!sampler->jobs || !sampler->workers)
        return false;
    worker_named(sampler, "");
    for (size_t i = 0; i < sources->count; i++) {
        const struct kj_source *source = sources->items[i];
        if (!source->read)
            continue;
        struct worker *worker = worker_named(sampler, source->thread);
        worker->pushed |= !source->interval_ns;
        sampler->jobs[sampler->job_count++] = (struct job){.source = source, .worker = worker};
    }
    kj_sink_attach(sampler->sensors, sink);
    check_for_suspend(sampler);
    for (; sampler->running < sampler->worker_count; sampler->running++) {
        struct worker *worker = &sampler->workers[sampler->running];
        if (!kj_thread_start(&worker->thread, work, worker))
            return false;
    }
    return true;
}

bool kj_sampler_start(struct kj_sensors *sensors, struct kj_sink sink, struct kj_error *error)
{
    if (sensors->sampler)
        return KJ_FAIL(error, "the sensors are being read already");
    struct kj_sampler *sampler = sensors->sampler = calloc(1, sizeof *sampler);
    if (sampler) {
        sampler->sensors = sensors;
        sampler->origin_ns = kj_now_ns();
        sampler->requested = 1;
        pthread_mutex_init(&sampler->lock, NULL);
        pthread_cond_init(&sampler->served, NULL);
        if (start_workers(sampler, sink)) {
            await_request(sampler, 1);
            return true;
        }
        dismantle(sensors);
    }
    return KJ_FAIL(error, "cannot start reading the sensors: out of memory or threads");
}

void kj_sampler_read_now(struct kj_sensors *sensors)
{
    struct kj_sampler *sampler = sensors->sampler;
    if (!sampler)
        return;
    unsigned request = ++sampler->requested;
    ring_all(sampler);
    await_request(sampler, request);
    kj_sink_catch_up(sensors);
}

void kj_sampler_stop(struct kj_sensors *sensors)
{
    kj_sampler_read_now(sensors);
    if (sensors->sampler)
        dismantle(sensors);
}
