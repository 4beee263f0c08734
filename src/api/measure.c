#include "api/meter.h"

#include <math.h>

enum { FEWEST_ROUNDS = 4 };
static const double USUAL_PRECISION = 0.02, USUAL_LIMIT_S = 30;
/* Warming up ends with a batch of calls this long, which is time for clocks to rise. */
static const double WARM_BATCH_S = 0.1;

static bool is_free(const struct kj_meter *meter)
{
    if (!meter)
        return KJ_FAIL(&kj_thread_error, "there is no meter; check what kj_meter_open returned");
    if (meter->process != kj_process_id())
        return KJ_FAIL(&kj_thread_error, "a meter does not survive a fork; open one in the child");
    return !meter->measuring ||
           KJ_FAIL(&kj_thread_error, "the meter is measuring already; nest regions instead");
}

static bool wait_for_device(const struct kj_job *job)
{
    return !job->wait || job->wait(job->context) == 0 ||
           KJ_FAIL(&kj_thread_error, "waiting for the device failed");
}

static bool call(const struct kj_job *job, int64_t times)
{
    for (int64_t i = 0; i < times; i++)
        if (job->run(job->context) != 0)
            return KJ_FAIL(&kj_thread_error, "the measured function failed");
    return wait_for_device(job);
}

/* NAN if it fails. */
static double time_calls(const struct kj_job *job, int64_t times)
{
    int64_t start_ns = kj_now_ns();
    return call(job, times) ? (double)(kj_now_ns() - start_ns) / 1e9 : NAN;
}

/* The time of a warm call; NAN if one fails. */
static double warm_up(const struct kj_job *job)
{
    for (int64_t times = 1;; times *= 2) {
        double batch_s = time_calls(job, times);
        if (!(batch_s < WARM_BATCH_S))
            return batch_s / (double)times;
    }
}

static double relative_reach(const struct kj_measurement *result)
{
    return result->energy_high_j / result->energy_j - 1;
}

static bool run_round(struct kj_meter *meter, const struct kj_job *job, int64_t calls)
{
    kj_round_begin(meter, job->name);
    if (!call(job, calls)) {
        kj_end();
        return false;
    }
    /* Rounds differ in length from run to run, so a recording needs their calls as items. */
    kj_work((double)calls * job->flops, (double)calls * job->bytes,
            (double)calls * (job->items > 0 ? job->items : 1));
    kj_round_end(meter);
    return true;
}

static bool repeat(struct kj_meter *meter, const struct kj_job *job, struct kj_measurement *result)
{
    double start_s = kj_meter_now_s(meter);
    double first_call_s = wait_for_device(job) ? time_calls(job, 1) : NAN;
    /* A call that long has warmed itself up. */
    double call_s = first_call_s < USUAL_LIMIT_S / 4 ? warm_up(job) : first_call_s;
    if (isnan(call_s))
        return false;
    kj_rounds_prepare(meter);
    bool tight = false;
    do {
        double period_s = meter->period_s, settle_s = meter->settle_s;
        double round_s = fmax(2 * (meter->settle_s + meter->calm_s), job->limit_s / KJ_MOST_ROUNDS);
        int64_t calls = (int64_t)ceil(fmin(round_s, USUAL_LIMIT_S) / call_s);
        if (!run_round(meter, job, calls))
            return false;
        /* A sensor proved slower than was thought, so the rounds so far were too short. */
        if (meter->settle_s != settle_s || meter->period_s != period_s) {
            kj_rounds_forget(meter);
            continue;
        }
        if (!kj_summarise(meter, calls, result))
            return false;
        tight = meter->round_count >= FEWEST_ROUNDS && relative_reach(result) <= job->precision;
    } while (!tight && meter->round_count < KJ_MOST_ROUNDS &&
             (meter->round_count < 2 || kj_meter_now_s(meter) - start_s < job->limit_s));
    if (relative_reach(result) > job->precision)
        kj_add_warning(
            meter,
            "The interval is wider than asked after %zu rounds. Allow more time, or keep "
            "other work off the machine.",
            meter->round_count);
    result->first_call_s = first_call_s;
    return true;
}

static int conclude(struct kj_meter *meter, struct kj_measurement *result)
{
    kj_keep_verdicts(meter);
    result->warning = *meter->warning ? meter->warning : NULL;
    return 0;
}

int kj_measure(struct kj_meter *meter, const struct kj_job *job, struct kj_measurement *result)
{
    if (!is_free(meter))
        return -1;
    if (!job || !job->run || !result)
        return KJ_REFUSE("kj_measure needs a function to run and a place for the result");
    const double amounts[] = {job->flops, job->bytes, job->items, job->precision, job->limit_s};
    for (size_t i = 0; i < sizeof amounts / sizeof *amounts; i++)
        if (!isfinite(amounts[i]) || amounts[i] < 0)
            return KJ_REFUSE("work, precision and time limit must be finite and not negative");
    struct kj_job settled = *job;
    settled.precision = job->precision > 0 ? job->precision : USUAL_PRECISION;
    settled.limit_s = job->limit_s > 0 ? job->limit_s : USUAL_LIMIT_S;
    meter->measuring = meter->ever_repeated = true;
    bool done = repeat(meter, &settled, result);
    meter->measuring = false;
    if (!done)
        return -1;
    if (job->flops > 0) {
        result->gflops_per_s = job->flops / 1e9 / result->time_s;
        result->gflops_per_w = job->flops / 1e9 / result->energy_j;
    }
    if (job->items > 0)
        result->j_per_item = result->energy_j / job->items;
    return conclude(meter, result);
}

int kj_meter_start(struct kj_meter *meter, const char *name)
{
    if (!is_free(meter))
        return -1;
    meter->measuring = meter->in_window = true;
    kj_rounds_prepare(meter);
    kj_round_begin(meter, name);
    return 0;
}

/* A sensor that takes snapshots may have missed all of a window that fits between two. */
static void allow_for_blindness(struct kj_meter *meter, struct kj_measurement *result)
{
    for (size_t i = 0; i < meter->count; i++) {
        const struct kj_sensor_info *info = meter->uses[i].info;
        double spacing_s = fmax(info->period_s, meter->settle_s / 8);
        if (meter->energies[i].counted && info->sampling == KJ_POINT && result->time_s < spacing_s)
            result->energy_high_j +=
                result->time_s * (info->limit_w > 0 ? info->limit_w : 10 * result->idle_w);
    }
    if (relative_reach(result) > 0.1)
        kj_add_warning(meter, "The window is too short, or the machine too restless, for a close "
                              "figure. Repeat the work with kj_measure.");
}

int kj_meter_stop(struct kj_meter *meter, struct kj_measurement *result)
{
    if (!meter || meter->process != kj_process_id() || !meter->in_window)
        return KJ_REFUSE("the meter was not started in this process");
    if (!result)
        return KJ_REFUSE("kj_meter_stop needs a place for the result");
    meter->measuring = meter->in_window = false;
    kj_round_end(meter);
    if (!kj_summarise(meter, 1, result))
        return -1;
    allow_for_blindness(meter, result);
    return conclude(meter, result);
}
