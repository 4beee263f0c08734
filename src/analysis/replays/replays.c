#include "analysis/replays/replays.h"

#include "analysis/diagnosis/chips.h"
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

struct mean {
    double sum, weight;
};

static void add_clock(struct mean *mean, const struct kj_signal *clock, double from_s, double to_s)
{
    double hertz = kj_signal_over(clock, from_s, to_s).mean;
    if (hertz > 0) {
        mean->sum += hertz * (to_s - from_s);
        mean->weight += to_s - from_s;
    }
}

static void sum_bursts(const struct kj_result *result, struct kj_burst_run run,
                       const struct kj_signal *clock_signal, struct kj_replay_row *row)
{
    struct mean clock = {0};
    for (const struct kj_burst *burst = run.bursts; burst < run.bursts + run.count; burst++)
        if (&result->recording->kinds[burst->kind] == row->kind)
            add_clock(&clock, clock_signal, burst->start_s, burst->end_s);
    struct kj_burst_sums sums = kj_sum_bursts(result->recording, run);
    row->repeats = sums.repeats;
    row->launch_s = sums.kernel_s / (double)sums.repeats;
    row->rewind_share = sums.rewind_s / (sums.rewind_s + sums.kernel_s);
    row->clock_hz = clock.sum / clock.weight;
    row->duration_s = run.window.to_s - run.window.from_s;
}

static bool is_same_kind(const struct kj_result *result, const struct kj_kind *kind,
                         const struct kj_replay_row *row)
{
    return kind->size == row->kind->size && result->device_of[kind->device] == row->device &&
           strcmp(kind->symbol, row->kind->symbol) == 0;
}

static void sum_own_launches(const struct kj_result *result, const struct kj_signal *clock_signal,
                             struct kj_replay_row *row)
{
    const struct kj_recording *recording = result->recording;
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
        add_clock(&clock, clock_signal, launch->start_s, launch->end_s);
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

static bool is_same_setting(const struct kj_result *result, const struct kj_replay_row *a,
                            const struct kj_replay_row *b)
{
    return is_same_kind(result, a->kind, b) && a->units == b->units &&
           fmax(0, a->held_hz) == fmax(0, b->held_hz);
}

/* Of two replays at one setting, the better stands, and has the time of both. */
static void keep_row(struct kj_result *result, struct kj_replay_row row)
{
    struct kj_replays *replays = result->replays;
    for (struct kj_replay_row *earlier = replays->rows;
         earlier && earlier < replays->rows + replays->count; earlier++) {
        if (!is_same_setting(result, earlier, &row))
            continue;
        row.name = earlier->name;
        row.duration_s = earlier->duration_s += row.duration_s;
        if (isnan(earlier->power.watts) || row.rewind_share < earlier->rewind_share / 2 ||
            kj_margin_w(&row.power) < kj_margin_w(&earlier->power))
            *earlier = row;
        return;
    }
    row.name = kj_demangle(row.kind->symbol);
    *KJ_APPEND(replays->rows, replays->count) = row;
}

static void add_replay(struct kj_result *result, struct kj_burst_run run,
                       const struct kj_chip_history *chips,
                       const struct kj_analysis_options *options)
{
    const struct kj_recording *recording = result->recording;
    size_t first = 0;
    while (first < run.count && recording->kinds[run.bursts[first].kind].activity != KJ_KERNEL)
        first++;
    if (first == run.count)
        return;
    const struct kj_kind *kind = &recording->kinds[run.bursts[first].kind];
    struct kj_replay_row row = {.kind = kind,
                                .device = result->device_of[kind->device],
                                .size = KJ_NONE,
                                .units = run.bursts[first].units,
                                .held_hz = run.bursts[first].clock_hz};
    row.power = kj_measure_cut(kj_cut_out_bursts(recording, run), options);
    /* Without any launch of the program's own, the chips are not listed by device. */
    const struct kj_signal *clock =
        result->kernel_count ? &chips[row.device].clock : &(struct kj_signal){0};
    sum_bursts(result, run, clock, &row);
    sum_own_launches(result, clock, &row);
    keep_row(result, row);
}

static void warn_of_unseen(struct kj_result *result)
{
    const struct kj_replays *replays = result->replays;
    for (size_t i = 0; i < replays->count; i++) {
        if (isnan(replays->rows[i].power.watts)) {
            kj_warn(result, "A replay has no power, because its sensor failed or was renewed too "
                            "seldom to show the bursts. Check it with `kerjoule watch`.");
            return;
        }
    }
}

void kj_measure_replays(struct kj_result *result, const struct kj_analysis_options *options)
{
    const struct kj_recording *recording = result->recording;
    result->replays = KJ_NEW(struct kj_replays, 1);
    if (!recording->burst_count)
        return;
    size_t chip_count;
    struct kj_chip_history *chips = kj_list_chips(result, &chip_count);
    for (size_t i = 0; i < recording->gap_count; i++)
        if (strcmp(recording->gaps[i].cause, KJ_REPLAY_GAP) == 0)
            add_replay(result, bursts_in(recording, &recording->gaps[i]), chips, options);
    for (size_t i = 0; i < chip_count; i++)
        kj_chip_free(&chips[i]);
    free(chips);
    warn_of_unseen(result);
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
