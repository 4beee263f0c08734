#include "analysis/replays.h"

#include "analysis/names.h"
#include "analysis/statistics.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double kj_margin_w(const struct kj_burst_power *power)
{
    return fmax(power->watts - power->low_w, power->high_w - power->watts);
}

static const struct kj_series *clock_of(const struct kj_result *result, uint32_t device)
{
    for (size_t i = 0; i < result->recording->series_count; i++) {
        const struct kj_series *series = &result->recording->series[i];
        if (series->info.quantity == KJ_CLOCK && series->reading_count &&
            kj_describes_device(result, &series->info, device))
            return series;
    }
    return NULL;
}

struct mean {
    double sum, weight;
};

/* A clock reads 0 while the device sleeps, which says nothing of the work just after. */
static void add_clock(struct mean *mean, const struct kj_series *clock, double time_s,
                      double weight)
{
    size_t next = clock ? kj_first_reading_after(clock, time_s) : 0;
    if (next && clock->readings[next - 1].value > 0) {
        mean->sum += weight * clock->readings[next - 1].value;
        mean->weight += weight;
    }
}

static void sum_bursts(const struct kj_result *result, struct kj_burst_run run,
                       struct kj_replay_row *row)
{
    struct mean clock = {0};
    double kernel_s = 0, rewind_s = 0, kernel_start_s = NAN;
    for (const struct kj_burst *burst = run.bursts; burst < run.bursts + run.count; burst++) {
        if (&result->recording->kinds[burst->kind] != row->kind)
            continue;
        row->repeats += burst->launches;
        kernel_s += burst->busy_s;
        kernel_start_s = burst->start_s;
        add_clock(&clock, clock_of(result, row->device), burst->end_s, burst->busy_s);
        for (size_t i = 0; i < run.count; i++)
            if (&run.bursts[i] != burst && run.bursts[i].start_s == kernel_start_s)
                rewind_s += run.bursts[i].busy_s;
    }
    row->launch_s = kernel_s / (double)row->repeats;
    row->rewind_share = rewind_s / (rewind_s + kernel_s);
    row->clock_hz = clock.sum / clock.weight;
    row->duration_s = run.window.to_s - run.window.from_s;
}

static bool is_same_kind(const struct kj_result *result, const struct kj_kind *kind,
                         const struct kj_replay_row *row)
{
    return kind->size == row->kind->size && result->device_of[kind->device] == row->device &&
           strcmp(kind->symbol, row->kind->symbol) == 0;
}

static void sum_own_launches(const struct kj_result *result, struct kj_replay_row *row)
{
    const struct kj_recording *recording = result->recording;
    const struct kj_series *clock_series = clock_of(result, row->device);
    bool *is_own = KJ_NEW(bool, recording->kind_count);
    for (size_t i = 0; i < recording->kind_count; i++)
        is_own[i] = is_same_kind(result, &recording->kinds[i], row);
    struct mean clock = {0};
    double *times_s = NULL;
    size_t count = 0;
    for (size_t i = 0; i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        if (!is_own[launch->kind] || !kj_is_selected(result, launch))
            continue;
        row->size = result->size_of_kind[launch->kind];
        row->own_s += *KJ_APPEND(times_s, count) = launch->end_s - launch->start_s;
        add_clock(&clock, clock_series, launch->end_s, launch->end_s - launch->start_s);
    }
    kj_sort_values(times_s, count);
    row->own_launch_s = row->own_s / (double)count;
    row->own_shortest_s = kj_sorted_quantile(times_s, count, 0.05);
    row->own_longest_s = kj_sorted_quantile(times_s, count, 0.95);
    row->own_clock_hz = clock.sum / clock.weight;
    free(times_s);
    free(is_own);
}

/* Before its bursts, the gap also holds trial repeats. The pause after those is as long as the one
 * that ends the gap. */
static struct kj_burst_run bursts_in(const struct kj_recording *recording, const struct kj_gap *gap)
{
    struct kj_burst_run run = {0};
    for (size_t i = 0; i < recording->burst_count; i++) {
        const struct kj_burst *burst = &recording->bursts[i];
        if (burst->start_s < gap->from_s || burst->end_s > gap->to_s)
            continue;
        run.bursts = run.count++ ? run.bursts : burst;
        run.window =
            (struct kj_time_range){run.bursts->start_s - (gap->to_s - burst->end_s) / 4, gap->to_s};
    }
    return run;
}

static void add_replay(struct kj_result *result, struct kj_burst_run run,
                       const struct kj_analysis_options *options)
{
    const struct kj_recording *recording = result->recording;
    const struct kj_burst *first = run.bursts, *end = run.bursts + run.count;
    while (first < end && recording->kinds[first->kind].activity != KJ_KERNEL)
        first++;
    if (first == end)
        return;
    const struct kj_kind *kind = &recording->kinds[first->kind];
    struct kj_replay_row *row = KJ_APPEND(result->replays->rows, result->replays->count);
    *row = (struct kj_replay_row){.kind = kind,
                                  .name = kj_demangle(kind->symbol),
                                  .device = result->device_of[kind->device],
                                  .size = KJ_NONE,
                                  .units = first->units,
                                  .held_hz = first->clock_hz};
    struct kj_recording cut;
    kj_cut_out_bursts(recording, run, &cut);
    row->power = kj_measure_cut(&cut, options);
    sum_bursts(result, run, row);
    sum_own_launches(result, row);
}

void kj_measure_replays(struct kj_result *result, const struct kj_analysis_options *options)
{
    const struct kj_recording *recording = result->recording;
    result->replays = KJ_NEW(struct kj_replays, 1);
    for (size_t i = 0; i < recording->gap_count; i++) {
        if (strcmp(recording->gaps[i].cause, KJ_REPLAY_GAP) != 0)
            continue;
        struct kj_burst_run run = bursts_in(recording, &recording->gaps[i]);
        if (run.count)
            add_replay(result, run, options);
    }
    kj_compare_settings(result->replays, result);
    kj_correct_fits(result);
}

void kj_replays_free(struct kj_replays *replays)
{
    if (!replays)
        return;
    for (size_t i = 0; i < replays->count; i++)
        free(replays->rows[i].name);
    free(replays->rows);
    free(replays->sweeps);
    free(replays);
}
