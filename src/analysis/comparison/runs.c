/* Takes from each run the samples that a comparison is made of. */
#include "analysis/comparison/steps.h"
#include "analysis/regions/readings.h"
#include "analysis/regions/regions.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

/* Neighbouring instances are alike, so the spread is that of a few batches of them. */
enum { BATCHES = 8 };

struct kj_row_entry {
    size_t row;
    UT_hash_handle hh;
    char key[];
};

static void add_instance(struct kj_pace *pace, double time_s, double amount)
{
    *(pace->seen ? &pace->rest_s : &pace->first_s) += time_s;
    pace->batch_s += time_s;
    pace->batch_amount += amount;
    int64_t batch = pace->seen++ * BATCHES / pace->count;
    if (pace->seen * BATCHES / pace->count == batch || pace->batch_amount <= 0)
        return;
    kj_mean_add(&pace->batches, pace->batch_s / pace->batch_amount);
    pace->batch_s = pace->batch_amount = 0;
}

static double amount_of(struct kj_work work, struct kj_work declared)
{
    return declared.items > 0 ? work.items : work.flops > 0 ? work.flops : 1;
}

static struct kj_pace *pace_regions(const struct kj_result *result)
{
    const struct kj_regions *regions = result->regions;
    struct kj_pace *paces = KJ_NEW(struct kj_pace, regions->count);
    for (size_t i = 0; i < result->recording->region_count; i++) {
        const struct kj_region *region = &result->recording->regions[i];
        uint32_t row = regions->row_of_name[region->name];
        if (row == KJ_NONE || region->begin_s >= result->selection.to_s)
            continue;
        paces[row].count = regions->rows[row].tally.launches;
        if (regions->ends_s[i] < result->selection.from_s)
            paces[row].warmed = true;
        else
            add_instance(&paces[row], kj_running_s(result, region->begin_s, regions->ends_s[i]),
                         amount_of(region->work, regions->rows[row].work));
    }
    return paces;
}

static struct kj_pace *pace_kernels(const struct kj_result *result)
{
    struct kj_pace *paces = KJ_NEW(struct kj_pace, result->kernel_count);
    for (size_t i = 0; i < result->recording->launch_count; i++) {
        const struct kj_launch *launch = &result->recording->launches[i];
        uint32_t size = result->size_of_kind[launch->kind];
        if (size == KJ_NONE)
            continue;
        struct kj_pace *pace = &paces[result->sizes[size].kernel];
        pace->count = result->kernels[result->sizes[size].kernel].tally.launches;
        if (!kj_is_selected(result, launch)) {
            pace->warmed |= !pace->seen;
            continue;
        }
        add_instance(pace, launch->end_s - launch->start_s, 1);
        pace->size_sum += (double)result->recording->kinds[launch->kind].size;
    }
    return paces;
}

static double reach_of(const struct kj_pace *pace)
{
    return pace->batches.value > 0 ? kj_mean_reach(&pace->batches) / pace->batches.value : NAN;
}

static struct kj_compared_row *row_named(struct kj_comparison *comparison, enum kj_row_type type,
                                         const char *symbol, const char *name)
{
    size_t length = strlen(symbol) + 1;
    struct kj_row_entry *found, *entry = kj_allocate(1, sizeof *entry + length + 1);
    snprintf(entry->key, length + 1, "%d%s", type, symbol);
    HASH_FIND(hh, comparison->table, entry->key, length, found);
    if (found) {
        free(entry);
        return &comparison->rows[found->row];
    }
    entry->row = comparison->row_count;
    HASH_ADD(hh, comparison->table, key[0], length, entry);
    struct kj_compared_row *row = KJ_APPEND(comparison->rows, comparison->row_count);
    *row = (struct kj_compared_row){.type = type,
                                    .symbol = kj_copy_text(symbol),
                                    .name = kj_copy_text(name),
                                    .cells = KJ_NEW(struct kj_cell, comparison->side_count)};
    return row;
}

static void add_sample(struct kj_compared_row *row, size_t side, struct kj_sample sample)
{
    *KJ_APPEND(row->cells[side].samples, row->cells[side].sample_count) = sample;
}

static struct kj_sample sample_of(const struct kj_tally *tally, struct kj_work work, double reach)
{
    return (struct kj_sample){
        .time_s = kj_covered_s(tally),
        .energy = tally->energy,
        .amounts = {work.items, work.flops / 1e9, work.bytes / 1e9, kj_covered_launches(tally), 1},
        .reach = reach};
}

/* Each sensor's readings leave some doubt about the run's two ends. */
static struct kj_energy total_energy(const struct kj_result *result)
{
    struct kj_ranges known = kj_ranges_outside(&result->gaps, result->window);
    double reach_j = 0;
    for (uint32_t i = 0; i < result->sensor_count; i++) {
        if (result->uses[i].verdict != KJ_COUNTED)
            continue;
        struct kj_gauge gauge = kj_gauge_of(result, i);
        struct kj_energy energy = kj_gauge_energy(&gauge, &known);
        reach_j += (energy.high_j - energy.low_j) / 2;
    }
    free(known.items);
    return (struct kj_energy){result->energy_j, fmax(0, result->energy_j - reach_j),
                              result->energy_j + reach_j};
}

static void add_totals(struct kj_comparison *comparison, size_t side,
                       const struct kj_result *result)
{
    static const char *const units[KJ_UNITS] = {"item", "GFLOP", "GB", NULL, "run"};
    struct kj_tally tally = kj_total_tally(result);
    tally.energy = total_energy(result);
    struct kj_sample sample = sample_of(&tally, result->work, NAN);
    for (enum kj_unit unit = KJ_UNITS; !comparison->sides[side].repeated && unit-- > 0;) {
        if (!units[unit] || sample.amounts[unit] <= 0)
            continue;
        struct kj_compared_row *row = row_named(comparison, KJ_ROW_TOTAL, units[unit], "whole run");
        row->unit = unit;
        add_sample(row, side, sample);
    }
}

static int by_symbol(const void *a, const void *b)
{
    return strcmp((*(const struct kj_kernel_row *const *)a)->symbol,
                  (*(const struct kj_kernel_row *const *)b)->symbol);
}

static struct kj_sample sample_of_kernels(const struct kj_result *result, const uint32_t *kernels,
                                          size_t count, const struct kj_pace *paces)
{
    struct kj_tally tally = kj_tally_of(result, kernels, count);
    struct kj_work work = {0};
    double reach_s = NAN, size_sum = 0;
    bool estimated = false;
    for (size_t i = 0; i < count; i++) {
        const struct kj_kernel_row *kernel = &result->kernels[kernels[i]];
        double own_s = reach_of(&paces[kernels[i]]) * kernel->tally.time_s;
        if (!isnan(own_s))
            reach_s = fmax(0, reach_s) + own_s;
        work.flops += kernel->work.flops;
        size_sum += paces[kernels[i]].size_sum;
        estimated |= kernel->basis == KJ_ESTIMATED;
    }
    if (count == 1)
        tally = result->kernels[*kernels].tally;
    struct kj_sample sample = sample_of(&tally, work, reach_s / tally.time_s);
    sample.estimated = estimated;
    sample.launch_size = size_sum / (double)tally.launches;
    return sample;
}

/* A symbol is one row whatever its device, so that two devices can be compared. The sum of all
 * still compares where kernels were renamed or fused. */
static void add_kernels(struct kj_comparison *comparison, size_t side,
                        const struct kj_result *result, const struct kj_pace *paces)
{
    size_t count = result->kernel_count;
    const struct kj_kernel_row **sorted = KJ_NEW(const struct kj_kernel_row *, count);
    uint32_t *indices = KJ_NEW(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &result->kernels[i];
    qsort(sorted, count, sizeof *sorted, by_symbol);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && by_symbol(&sorted[first], &sorted[end]) == 0; end++)
            indices[end] = (uint32_t)(sorted[end] - result->kernels);
        add_sample(
            row_named(comparison, KJ_ROW_KERNEL, sorted[first]->symbol, sorted[first]->short_name),
            side, sample_of_kernels(result, indices + first, end - first, paces));
    }
    if (count && !comparison->sides[side].repeated) {
        struct kj_sample all = sample_of_kernels(result, indices, count, paces);
        struct kj_compared_row *row = row_named(comparison, KJ_ROW_TOTAL, "kernels", "all kernels");
        row->unit = KJ_PER_RUN;
        add_sample(row, side, all);
    }
    free(indices);
    free(sorted);
}

void kj_comparison_add(struct kj_comparison *comparison, size_t side,
                       const struct kj_result *result)
{
    comparison->sides[side].run_count++;
    comparison->sides[side].repeated |=
        kj_recording_fact(result->recording, KJ_REPEATED_FACT) != NULL;
    struct kj_pace *regions = pace_regions(result), *kernels = pace_kernels(result);
    add_totals(comparison, side, result);
    for (size_t i = 0; i < result->regions->count; i++) {
        const struct kj_region_row *row = &result->regions->rows[i];
        struct kj_sample sample = sample_of(&row->tally, row->work, reach_of(&regions[i]));
        sample.launched = row->launched;
        sample.queued = row->queued;
        sample.launched_estimated = row->has_estimates;
        add_sample(row_named(comparison, KJ_ROW_REGION, row->name, row->name), side, sample);
    }
    add_kernels(comparison, side, result, kernels);
    kj_check_fairness(comparison, side, result, regions, kernels);
    free(regions);
    free(kernels);
}

void kj_forget_rows(struct kj_comparison *comparison)
{
    KJ_FREE_TABLE(comparison->table);
}
