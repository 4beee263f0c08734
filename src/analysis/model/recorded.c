/* Observations from a recording: stretches at one clock, and for kernels too short to fill any,
 * their fitted or replayed power. */
#include "analysis/comparison/spread.h"
#include "analysis/model/chip_state.h"
#include "analysis/model/training.h"
#include "analysis/replays/replays.h"
#include "os/memory.h"

#include <stdlib.h>

enum { MOST_STRETCHES = 2000 };
static const double SHORTEST_STRETCH_S = 0.2, STEADY = 1.1, WIDEST_INTERVAL = 0.3;

struct observer {
    struct kj_observations *observations;
    const struct kj_result *result;
    const struct kj_chip_history *chips, *chip; /* one for each device, and the measured one */
    bool *observed;                             /* per kernel */
};

struct stretch {
    double busy_s, own_s;
    uint32_t kernel; /* the one that ran longest, if any has a majority */
};

static bool has_own_sensor(const struct kj_result *result, const struct kj_chip_history *chip)
{
    if (!chip->sensor_count)
        return false;
    enum kj_scope scope = result->uses[*chip->sensors].info->scope;
    return scope != KJ_SCOPE_SYSTEM && (scope != KJ_SCOPE_PACKAGE || chip->is_cpu);
}

static bool is_on_chip(const struct observer *observer, uint32_t device)
{
    const struct kj_chip_history *chip = &observer->chips[device];
    return chip->sensor_count && *chip->sensors == *observer->chip->sensors;
}

static uint32_t kernel_of(const struct observer *observer, const struct kj_launch *launch)
{
    const struct kj_result *result = observer->result;
    if (!kj_is_selected(result, launch))
        return KJ_NONE;
    uint32_t kernel = result->sizes[result->size_of_kind[launch->kind]].kernel;
    return is_on_chip(observer, result->kernels[kernel].device) ? kernel : KJ_NONE;
}

static void observe(struct observer *observer, const char *workload,
                    struct kj_operating_point point, double watts)
{
    if (watts > 0 && !isnan(point.inputs[KJ_MHZ]))
        kj_observe(observer->observations, workload, point, watts);
}

/* By Boyer and Moore's vote: own_s is how far the leading kernel is ahead of all the others. */
static void vote(struct stretch *stretch, uint32_t kernel, double time_s)
{
    stretch->busy_s += time_s;
    stretch->own_s += kernel == stretch->kernel ? time_s : -time_s;
    if (stretch->own_s < 0)
        *stretch = (struct stretch){stretch->busy_s, -stretch->own_s, kernel};
}

static void observe_stretch(struct observer *observer, struct stretch stretch,
                            struct kj_time_range when)
{
    const struct kj_result *result = observer->result;
    const struct kj_kernel_row *kernel = stretch.busy_s ? &result->kernels[stretch.kernel] : NULL;
    const struct kj_chip_history *chip = kernel ? &observer->chips[kernel->device] : observer->chip;
    const struct kj_signal *clock = &chip->signals[KJ_CLOCK];
    struct kj_signal_summary clocks = kj_signal_over(clock, when.from_s, when.to_s);
    if (!(clocks.highest <= STEADY * clocks.lowest) || (kernel && kernel->activity != KJ_KERNEL))
        return;
    struct kj_operating_point point = kj_chip_state(result, chip, clock, when);
    point.inputs[KJ_BUSY] = fmin(1, stretch.busy_s / (when.to_s - when.from_s));
    double watts = 0;
    for (size_t i = 0; i < chip->sensor_count; i++)
        watts += kj_mean_power_w(&result->sensors[chip->sensors[i]], when.from_s, when.to_s);
    /* The start or the end of some work, where a late sensor errs most. */
    if (kernel && point.inputs[KJ_BUSY] < 0.1)
        return;
    bool alone = stretch.own_s >= 0.9 * stretch.busy_s;
    observe(observer, !kernel ? NULL : alone ? kernel->symbol : "several kernels", point, watts);
    if (kernel && alone && point.inputs[KJ_BUSY] > 0.8)
        observer->observed[stretch.kernel] = true;
}

static void observe_stretches(struct observer *observer)
{
    const struct kj_result *result = observer->result;
    const struct kj_sensor_row *sensor = &result->sensors[*observer->chip->sensors];
    double from_s = result->window.from_s, whole_s = result->window.to_s - from_s;
    double blur_s = fmax(fmax(sensor->ledger.spacing_s, sensor->series->info.period_s),
                         fmax(sensor->response.window_s, sensor->response.lag_s));
    size_t count = (size_t)fmin(MOST_STRETCHES, whole_s / fmax(SHORTEST_STRETCH_S, 4 * blur_s));
    double length_s = whole_s / (double)count;
    struct stretch *stretches = KJ_NEW(struct stretch, count);
    for (size_t i = 0; count && i < result->recording->launch_count; i++) {
        const struct kj_launch *launch = &result->recording->launches[i];
        uint32_t kernel = kernel_of(observer, launch);
        double start = (launch->start_s - from_s) / length_s;
        double end = fmin((double)count, (launch->end_s - from_s) / length_s);
        for (size_t at = (size_t)fmin(fmax(0, start), (double)count);
             kernel != KJ_NONE && (double)at < end; at++)
            vote(&stretches[at], kernel,
                 length_s * (fmin(end, (double)at + 1) - fmax(start, (double)at)));
    }
    for (size_t i = 0; i < count; i++)
        observe_stretch(observer, stretches[i],
                        (struct kj_time_range){from_s + length_s * (double)i,
                                               from_s + length_s * (double)(i + 1)});
    free(stretches);
}

static void observe_kernels(struct observer *observer)
{
    const struct kj_result *result = observer->result;
    struct kj_mean *means = KJ_NEW(struct kj_mean, result->kernel_count * KJ_MODEL_INPUTS);
    for (size_t i = 0; i < result->recording->launch_count; i++) {
        const struct kj_launch *launch = &result->recording->launches[i];
        size_t kernel = kernel_of(observer, launch);
        if (kernel == KJ_NONE || observer->observed[kernel])
            continue;
        const struct kj_chip_history *chip = &observer->chips[result->kernels[kernel].device];
        struct kj_operating_point point = kj_chip_state_at_work(
            result, chip, (struct kj_time_range){launch->start_s, launch->end_s});
        for (size_t j = 0; j < KJ_MODEL_INPUTS; j++)
            if (!isnan(point.inputs[j]))
                kj_mean_add(&means[kernel * KJ_MODEL_INPUTS + j], point.inputs[j]);
    }
    for (size_t i = 0; i < result->kernel_count; i++) {
        const struct kj_kernel_row *kernel = &result->kernels[i];
        const struct kj_mean *own = &means[i * KJ_MODEL_INPUTS];
        struct kj_energy energy = kernel->tally.energy;
        bool steady = sqrt(own->squares / (double)own->count) <= (STEADY - 1) * own->value;
        if (!steady || kernel->activity != KJ_KERNEL || kernel->replayed ||
            !(energy.high_j - energy.low_j <= WIDEST_INTERVAL * energy.joules))
            continue;
        const struct kj_chip_history *chip = &observer->chips[kernel->device];
        struct kj_operating_point point = kj_chip_state_at_work(result, chip, result->window);
        for (size_t j = 0; j < KJ_MODEL_INPUTS; j++)
            point.inputs[j] = own[j].count ? own[j].value : NAN;
        observe(observer, kernel->symbol, point, energy.joules / kernel->tally.known_s);
    }
    free(means);
}

static void observe_replay(struct observer *observer, const struct kj_replay_row *replay)
{
    const struct kj_recording *recording = observer->result->recording;
    const struct kj_chip_history *chip = &observer->chips[replay->device];
    for (size_t i = recording->burst_count; i-- > 0;) {
        const struct kj_burst *burst = &recording->bursts[i];
        if (&recording->kinds[burst->kind] != replay->kind || burst->units != replay->units ||
            (replay->held_hz > 0 && burst->clock_hz != replay->held_hz))
            continue;
        struct kj_operating_point point = kj_chip_state_at_work(
            observer->result, chip, (struct kj_time_range){burst->start_s, burst->end_s});
        point.units = replay->units ? replay->units : point.units;
        observe(observer, replay->kind->symbol, point, replay->power.watts);
        /* The pauses between bursts tell of this clock only if it held through them. */
        double from_s = burst->start_s - replay->duration_s / 2;
        double lowest_hz = kj_signal_over(&chip->signals[KJ_CLOCK], from_s, burst->end_s).lowest;
        point.inputs[KJ_BUSY] = 0;
        if (STEADY * lowest_hz >= 1e6 * point.inputs[KJ_MHZ])
            observe(observer, NULL, point, replay->power.idle_w);
        return;
    }
}

static bool choose_chip(struct observer *observer, size_t count, struct kj_error *error)
{
    bool has_sensor = false;
    for (const struct kj_chip_history *chip = observer->chips; chip < observer->chips + count;
         chip++) {
        if (!has_own_sensor(observer->result, chip))
            continue;
        has_sensor = true;
        if (!chip->signals[KJ_CLOCK].count)
            continue;
        if (observer->chip && !is_on_chip(observer, chip->device))
            return KJ_FAIL(error, "it has kernels on both %s and %s; record one with --sensor",
                           observer->chip->name, chip->name);
        observer->chip = chip;
    }
    return observer->chip ||
           KJ_FAIL(error, "%s; `kerjoule sensors` lists what the machine has",
                   has_sensor ? "its device's clock was not recorded"
                              : "no sensor measures its device alone, as a rail or a board would");
}

bool kj_observe_result(struct kj_observations *observations, const struct kj_result *result,
                       struct kj_error *error)
{
    if (!result->kernel_count)
        return KJ_FAIL(error, "it holds no kernels; record a program that launches some");
    size_t count;
    struct kj_chip_history *chips = kj_list_chips(result, &count);
    struct observer observer = {observations, result, chips, NULL,
                                KJ_NEW(bool, result->kernel_count)};
    bool chosen = choose_chip(&observer, count, error);
    if (chosen) {
        observe_stretches(&observer);
        observe_kernels(&observer);
        for (size_t i = 0; result->replays && i < result->replays->count; i++)
            if (is_on_chip(&observer, result->replays->rows[i].device))
                observe_replay(&observer, &result->replays->rows[i]);
    }
    for (size_t i = 0; i < count; i++)
        kj_chip_free(&chips[i]);
    free(chips);
    free(observer.observed);
    return chosen;
}
