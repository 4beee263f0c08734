#include "analysis/regions/regions.h"

#include "analysis/regions/energy.h"
#include "analysis/regions/readings.h"
#include "analysis/replays/bursts.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

enum { MOST_NAMES = 10000 };
static const double QUEUED_SHARE = 0.1;
static const char OTHER_NAMES[] = "(other names)";

struct tallying {
    struct kj_result *result;
    struct kj_launch_index *index;
    struct kj_assessor *assessor;
    struct kj_size_sums issued;
    struct kj_portion *portions;
    uint32_t *instances; /* grouped by row, each group by time */
    size_t *group_ends;
};

static uint32_t add_row(struct kj_regions *regions, const char *name)
{
    *KJ_APPEND(regions->rows, regions->count) = (struct kj_region_row){.name = name};
    return (uint32_t)regions->count - 1;
}

/* Each process numbers its names for itself, and may do so more than once. */
static void list_rows(struct kj_result *result)
{
    struct named {
        uint32_t row;
        UT_hash_handle hh;
    } *table = NULL, *entry;
    const struct kj_recording *recording = result->recording;
    struct kj_regions *regions = result->regions;
    for (size_t i = 0; i < recording->region_name_count; i++) {
        const char *name = *recording->region_names[i] ? recording->region_names[i] : "unnamed";
        HASH_FIND_STR(table, name, entry);
        if (!entry && regions->count < MOST_NAMES) {
            entry = KJ_NEW(struct named, 1);
            entry->row = add_row(regions, name);
            HASH_ADD_KEYPTR(hh, table, name, strlen(name), entry);
        } else if (!entry && regions->count == MOST_NAMES) {
            add_row(regions, OTHER_NAMES);
            kj_warn(result,
                    "Regions have over %d names, and the later ones share the row %s. Keep "
                    "counters, such as a step's number, out of names.",
                    MOST_NAMES, OTHER_NAMES);
        }
        regions->row_of_name[i] = entry ? entry->row : MOST_NAMES;
    }
    KJ_FREE_TABLE(table);
}

static void list_pauses(struct kj_result *result)
{
    for (size_t i = 0; i < result->recording->gap_count; i++) {
        const struct kj_gap *gap = &result->recording->gaps[i];
        if (strcmp(gap->cause, KJ_REPLAY_GAP) == 0)
            kj_ranges_add(&result->regions->pauses, gap->from_s, gap->to_s);
    }
    kj_ranges_merge(&result->regions->pauses);
}

double kj_running_s(const struct kj_result *result, double from_s, double to_s)
{
    return to_s - from_s - kj_ranges_overlap_s(&result->regions->pauses, from_s, to_s);
}

static void group_instances(struct tallying *tallying)
{
    const struct kj_recording *recording = tallying->result->recording;
    const struct kj_regions *regions = tallying->result->regions;
    size_t *ends = tallying->group_ends = KJ_NEW(size_t, regions->count + 1);
    tallying->instances = KJ_NEW(uint32_t, recording->region_count);
    for (size_t i = 0; i < recording->region_count; i++)
        ends[regions->row_of_name[recording->regions[i].name] + 1]++;
    for (size_t row = 0; row < regions->count; row++)
        ends[row + 1] += ends[row];
    for (uint32_t i = 0; i < recording->region_count; i++)
        tallying->instances[ends[regions->row_of_name[recording->regions[i].name]]++] = i;
}

/* Ranges come in order of their starts. */
static void unite(struct kj_ranges *ranges, double from_s, double to_s)
{
    struct kj_time_range *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;
    if (last && from_s <= last->to_s)
        last->to_s = fmax(last->to_s, to_s);
    else
        kj_ranges_add(ranges, from_s, to_s);
}

/* Returns the time that the row's instances take up within the selection. */
static struct kj_ranges sum_instances(struct tallying *tallying, uint32_t index)
{
    const struct kj_result *result = tallying->result;
    struct kj_region_row *row = &result->regions->rows[index];
    struct kj_ranges ranges = {0};
    for (size_t i = index ? tallying->group_ends[index - 1] : 0; i < tallying->group_ends[index];
         i++) {
        const struct kj_region *region = &result->recording->regions[tallying->instances[i]];
        double end_s = kj_sum_issued(tallying->index, region, index + 1, &tallying->issued);
        if (end_s < result->selection.from_s || region->begin_s >= result->selection.to_s)
            continue;
        row->tally.launches++;
        unite(&ranges, fmax(region->begin_s, result->selection.from_s),
              fmin(end_s, result->selection.to_s));
        double share = kj_known_share(result, region->begin_s, end_s);
        row->work.flops += share * region->work.flops;
        row->work.bytes += share * region->work.bytes;
        row->work.items += share * region->work.items;
    }
    return ranges;
}

static struct kj_ranges known_part(const struct kj_result *result, const struct kj_ranges *ranges)
{
    struct kj_ranges rest = kj_ranges_outside(ranges, result->window);
    for (size_t i = 0; i < result->gaps.count; i++)
        kj_ranges_add(&rest, result->gaps.items[i].from_s, result->gaps.items[i].to_s);
    if (result->gaps.count)
        kj_ranges_merge(&rest);
    struct kj_ranges known = kj_ranges_outside(&rest, result->window);
    free(rest.items);
    return known;
}

static struct kj_tally tally_of_sizes(const struct tallying *tallying, const uint32_t *sizes,
                                      size_t count)
{
    const struct kj_result *result = tallying->result;
    struct kj_tally sum = {.energy = KJ_UNKNOWN_ENERGY};
    for (size_t i = 0; i < count; i++) {
        const struct kj_tally *part = &tallying->issued.of_size[sizes[i]];
        struct kj_portion portion = kj_portion_of(result, &tallying->issued, sizes[i]);
        tallying->portions[i] = portion;
        sum.launches += part->launches;
        sum.time_s += part->time_s;
        if (!isnan(result->sizes[sizes[i]].tally.energy.joules)) {
            sum.known_s += part->known_s;
            sum.above_idle_j += portion.share * result->sizes[sizes[i]].tally.above_idle_j;
        }
    }
    if (sum.known_s > 0 && count == 1) {
        /* The common case needs no pass through the fit's draws. */
        struct kj_energy whole = result->sizes[*sizes].tally.energy;
        double share = tallying->portions->share;
        sum.energy =
            (struct kj_energy){share * whole.joules, share * whole.low_j, share * whole.high_j};
    } else if (sum.known_s > 0) {
        sum.energy = kj_energy_of(result, tallying->portions, count);
    }
    if (isnan(sum.energy.joules))
        sum.above_idle_j = NAN;
    return sum;
}

static int by_index(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static int heaviest_kernel_first(const void *a, const void *b)
{
    return kj_heavier_first(&((const struct kj_region_kernel *)a)->tally,
                            &((const struct kj_region_kernel *)b)->tally);
}

/* A kernel's size rows follow one another. */
static void list_kernels(struct tallying *tallying, struct kj_region_row *row)
{
    const struct kj_result *result = tallying->result;
    uint32_t *sizes = tallying->issued.listed;
    size_t count = tallying->issued.count;
    qsort(sizes, count, sizeof *sizes, by_index);
    row->launched = tally_of_sizes(tallying, sizes, count);
    row->device = count ? kj_device_of_size(result, sizes[0]) : KJ_NONE;
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t kernel = result->sizes[sizes[first]].kernel;
        while (end < count && result->sizes[sizes[end]].kernel == kernel)
            end++;
        *KJ_APPEND(row->kernels, row->kernel_count) =
            (struct kj_region_kernel){kernel, tally_of_sizes(tallying, sizes + first, end - first)};
        row->has_estimates |= result->kernels[kernel].basis == KJ_ESTIMATED;
        if (result->kernels[kernel].device != row->device)
            row->device = KJ_NONE;
    }
    if (row->kernels)
        qsort(row->kernels, row->kernel_count, sizeof *row->kernels, heaviest_kernel_first);
}

static void stretch(struct kj_tally *tally, double by, double doubt)
{
    tally->above_idle_j += (by - 1) * tally->energy.joules;
    tally->energy.joules *= by;
    tally->energy.low_j *= fmin(by, doubt);
    tally->energy.high_j *= fmax(by, doubt);
}

/* Kernels get their mean power over the whole run. Where the region's own readings say otherwise,
 * their intervals take that in, and their part never exceeds the region. */
static void reconcile(struct kj_region_row *row, double unexplained_j)
{
    struct kj_energy *own = &row->tally.energy, part = row->launched.energy;
    if (!(part.joules > 0) || isnan(own->joules) || row->has_estimates)
        return;
    if (row->basis == KJ_SHARED && part.joules > own->joules) {
        double joules = fmin(part.joules, own->high_j);
        row->tally.above_idle_j += joules - own->joules;
        own->joules = joules;
    }
    double by = fmin(1, own->joules / part.joules);
    double doubt = fmax(0, 1 + unexplained_j / part.joules);
    stretch(&row->launched, by, doubt);
    for (size_t i = 0; i < row->kernel_count; i++)
        stretch(&row->kernels[i].tally, by, doubt);
}

static void tally_row(struct tallying *tallying, uint32_t index)
{
    struct kj_region_row *row = &tallying->result->regions->rows[index];
    kj_size_sums_clear(&tallying->issued);
    struct kj_ranges ranges = sum_instances(tallying, index);
    struct kj_ranges known = known_part(tallying->result, &ranges);
    struct kj_stretch_energy found = kj_assess(tallying->assessor, index, &known);
    for (size_t i = 0; i < ranges.count; i++)
        row->tally.time_s +=
            kj_running_s(tallying->result, ranges.items[i].from_s, ranges.items[i].to_s);
    row->tally.known_s = kj_ranges_overlap_s(&known, -INFINITY, INFINITY);
    row->tally.energy = found.energy;
    row->tally.above_idle_j = found.above_idle_j;
    row->basis = found.basis;
    list_kernels(tallying, row);
    reconcile(row, found.unexplained_j);
    row->queued = row->kernel_count &&
                  found.running_s - row->launched.time_s > QUEUED_SHARE * row->tally.known_s;
    free(ranges.items);
    free(known.items);
}

static int heaviest_row_first(const void *first, const void *second)
{
    const struct kj_region_row *const *a = first, *const *b = second;
    int order = kj_heavier_first(&(*a)->tally, &(*b)->tally);
    return order ? order : strcmp((*a)->name, (*b)->name);
}

/* Also drops the rows that have no instance. */
static void rank_rows(struct kj_regions *regions, size_t name_count)
{
    const struct kj_region_row **ranking = KJ_NEW(const struct kj_region_row *, regions->count);
    uint32_t *places = KJ_NEW(uint32_t, regions->count);
    size_t count = 0;
    for (size_t i = 0; i < regions->count; i++) {
        places[i] = KJ_NONE;
        if (regions->rows[i].tally.launches)
            ranking[count++] = &regions->rows[i];
        else
            free(regions->rows[i].kernels);
    }
    qsort(ranking, count, sizeof *ranking, heaviest_row_first);
    struct kj_region_row *rows = KJ_NEW(struct kj_region_row, count);
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = *ranking[i];
        places[ranking[i] - regions->rows] = i;
    }
    for (size_t i = 0; i < name_count; i++)
        regions->row_of_name[i] = places[regions->row_of_name[i]];
    free(regions->rows);
    regions->rows = rows;
    regions->count = count;
    free(places);
    free(ranking);
}

void kj_tally_regions(struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    struct kj_regions *regions = result->regions = KJ_NEW(struct kj_regions, 1);
    regions->row_of_name = KJ_NEW(uint32_t, recording->region_name_count);
    regions->ends_s = KJ_NEW(double, recording->region_count);
    if (!recording->region_name_count)
        return;
    list_rows(result);
    list_pauses(result);
    struct tallying tallying = {.result = result,
                                .index = kj_launch_index_new(result),
                                .issued = kj_size_sums_new(result),
                                .portions = KJ_NEW(struct kj_portion, result->size_count)};
    tallying.assessor = kj_assessor_new(result, tallying.index);
    for (size_t i = 0; i < recording->region_count; i++)
        regions->ends_s[i] =
            kj_sum_issued(tallying.index, &recording->regions[i], KJ_NONE, &tallying.issued);
    group_instances(&tallying);
    for (uint32_t i = 0; i < regions->count; i++)
        tally_row(&tallying, i);
    rank_rows(regions, recording->region_name_count);
    if (kj_unissued_count(tallying.index))
        kj_warn(result,
                "%zu launches went to the regions in which they started, because it is not known "
                "when they were issued. Load libkerjoule before the first launch, or wait for the "
                "device before each region ends.",
                kj_unissued_count(tallying.index));
    kj_assessor_free(tallying.assessor);
    kj_launch_index_free(tallying.index);
    kj_size_sums_free(&tallying.issued);
    free(tallying.portions);
    free(tallying.instances);
    free(tallying.group_ends);
}

double kj_known_share(const struct kj_result *result, double from_s, double to_s)
{
    double first_s = fmax(from_s, result->window.from_s), last_s = fmin(to_s, result->window.to_s);
    if (first_s > last_s)
        return 0;
    double known_s = last_s - first_s - kj_ranges_overlap_s(&result->gaps, first_s, last_s);
    double whole_s = kj_running_s(result, from_s, to_s);
    return whole_s > 0 ? fmin(1, known_s / whole_s) : 1;
}

void kj_regions_free(struct kj_regions *regions)
{
    if (!regions)
        return;
    for (size_t i = 0; i < regions->count; i++)
        free(regions->rows[i].kernels);
    free(regions->rows);
    free(regions->row_of_name);
    free(regions->ends_s);
    free(regions->pauses.items);
    free(regions);
}
