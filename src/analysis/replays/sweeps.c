/* Compares a kernel's replays across clocks, and across numbers of compute units. */
#include "analysis/replays/replays.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool same_kernel(const struct kj_replay_row *a, const struct kj_replay_row *b)
{
    return strcmp(a->kind->symbol, b->kind->symbol) == 0;
}

static void mark_least_energy(struct kj_replays *replays, struct kj_replay_row *row)
{
    double joules = kj_replay_launch_energy(row).joules;
    size_t dearer = 0, cheaper = 0;
    for (const struct kj_replay_row *other = replays->rows; other < replays->rows + replays->count;
         other++) {
        if (!same_kernel(row, other) || other->device != row->device || !(other->held_hz > 0) ||
            other->kind->size != row->kind->size || other->units != row->units)
            continue;
        dearer += kj_replay_launch_energy(other).joules > joules;
        cheaper += kj_replay_launch_energy(other).joules < joules;
    }
    row->least_energy = row->held_hz > 0 && dearer && !cheaper;
}

/* Core groups of one GPU appear as devices of one name and address. */
static bool same_sweep(const struct kj_result *result, const struct kj_replay_row *a,
                       const struct kj_replay_row *b)
{
    const struct kj_device_info *first = result->devices[a->device].info;
    const struct kj_device_info *second = result->devices[b->device].info;
    return a->units && b->units && !isnan(a->power.watts) && !isnan(b->power.watts) &&
           same_kernel(a, b) && fmax(0, a->held_hz) == fmax(0, b->held_hz) &&
           strcmp(first->name, second->name) == 0 &&
           strcmp(first->hardware.pci, second->hardware.pci) == 0;
}

static double work_per_unit(const struct kj_replay_row *row)
{
    return (double)row->kind->size / row->launch_s / row->units;
}

/* NAN if no replay was long enough to show it. */
static double mean_idle_w(const struct kj_replay_row *const *rows, size_t count)
{
    double sum_w = 0, known = 0;
    for (size_t i = 0; i < count; i++) {
        sum_w += fmax(0, rows[i]->power.idle_w);
        known += !isnan(rows[i]->power.idle_w);
    }
    return sum_w / known;
}

/* The slope needs no idle power, as long as all points leave out the same. */
static double extra_w(const struct kj_replay_row *row, const struct kj_unit_sweep *sweep)
{
    return row->power.watts -
           (isnan(row->power.idle_w) ? fmax(0, sweep->idle_w) : row->power.idle_w);
}

/* Student's t for 95 %, to within a tenth. */
static double t_factor(size_t freedom)
{
    return freedom == 1 ? 12.7 : 1.96 + 2.4 / (double)freedom + 4 / pow((double)freedom, 2);
}

/* The margins hold the points' own, and their scatter about the line. */
static void fit_line(const struct kj_replay_row *const *rows, size_t count,
                     struct kj_unit_sweep *sweep)
{
    double mean_units = 0, mean_w = 0, spread = 0, variance = 0, misfit = 0;
    sweep->idle_w = mean_idle_w(rows, count);
    for (size_t i = 0; i < count; i++) {
        mean_units += rows[i]->units / (double)count;
        mean_w += extra_w(rows[i], sweep) / (double)count;
        variance += pow(kj_margin_w(&rows[i]->power), 2) / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        spread += pow(rows[i]->units - mean_units, 2);
        sweep->unit_w += (rows[i]->units - mean_units) * extra_w(rows[i], sweep);
    }
    sweep->unit_w /= spread;
    sweep->fixed_w = mean_w - sweep->unit_w * mean_units;
    for (size_t i = 0; i < count; i++)
        misfit += pow(extra_w(rows[i], sweep) - sweep->fixed_w - sweep->unit_w * rows[i]->units, 2);
    if (count > 2)
        variance = fmax(variance, misfit / (double)(count - 2) * pow(t_factor(count - 2), 2));
    sweep->unit_margin_w = sqrt(variance / spread);
    sweep->fixed_margin_w = sqrt(variance * (1 / (double)count + mean_units * mean_units / spread));
    if (isnan(sweep->idle_w))
        sweep->fixed_w = sweep->fixed_margin_w = NAN;
}

static void add_sweep(struct kj_replays *replays, const struct kj_result *result, uint32_t first)
{
    const struct kj_replay_row **rows = NULL, *fewest = &replays->rows[first], *most = fewest;
    size_t count = 0;
    for (const struct kj_replay_row *row = replays->rows; row < replays->rows + replays->count;
         row++) {
        if (!same_sweep(result, row, &replays->rows[first]))
            continue;
        *KJ_APPEND(rows, count) = row;
        fewest = row->units < fewest->units ? row : fewest;
        most = row->units > most->units ? row : most;
    }
    if (count && rows[0] == &replays->rows[first] && fewest != most) {
        struct kj_unit_sweep *sweep = KJ_APPEND(replays->sweeps, replays->sweep_count);
        *sweep = (struct kj_unit_sweep){.first = first,
                                        .fewest_units = fewest->units,
                                        .most_units = most->units,
                                        .scaling = work_per_unit(most) / work_per_unit(fewest)};
        fit_line(rows, count, sweep);
    }
    free(rows);
}

void kj_compare_settings(struct kj_replays *replays, const struct kj_result *result)
{
    for (uint32_t i = 0; i < replays->count; i++) {
        mark_least_energy(replays, &replays->rows[i]);
        add_sweep(replays, result, i);
    }
}
