#include "analysis/regions/launches.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* A launch belongs to its thread's regions. If that thread has none, as with the one behind
 * PyTorch's backward pass, it belongs to those of its process, and one from a log to all. */
enum { ANYONE = 0, WHOLE_PROCESS = 0 };

struct issue {
    uint64_t owner;
    double time_s;
    uint32_t launch;
    uint32_t mark;
};

struct kj_launch_index {
    const struct kj_result *result;
    struct issue *issues; /* by owner and then by time */
    size_t issue_count, unissued_count;
    double *reach_s; /* per launch, the latest end up to it */
};

static uint64_t owner_key(uint32_t pid, uint32_t thread)
{
    return (uint64_t)pid << 32 | thread;
}

static int by_value(const void *first, const void *second)
{
    const uint64_t *a = first, *b = second;
    return (*a > *b) - (*a < *b);
}

static uint64_t *owners_of_lanes(const struct kj_recording *recording)
{
    bool *has_regions = KJ_NEW(bool, recording->lane_count);
    for (size_t i = 0; i < recording->region_count; i++)
        has_regions[recording->regions[i].lane] = true;
    uint64_t *owners = KJ_NEW(uint64_t, recording->lane_count);
    uint64_t *marking = KJ_NEW(uint64_t, recording->lane_count);
    size_t marking_count = 0;
    for (size_t i = 0; i < recording->lane_count; i++) {
        owners[i] = owner_key(recording->lanes[i].pid, recording->lanes[i].thread);
        if (has_regions[i])
            marking[marking_count++] = owners[i];
    }
    qsort(marking, marking_count, sizeof *marking, by_value);
    for (size_t i = 0; i < recording->lane_count; i++)
        if (!bsearch(&owners[i], marking, marking_count, sizeof *marking, by_value))
            owners[i] = owner_key(recording->lanes[i].pid, WHOLE_PROCESS);
    free(marking);
    free(has_regions);
    return owners;
}

static int by_owner_and_time(const void *first, const void *second)
{
    const struct issue *a = first, *b = second;
    return a->owner != b->owner ? by_value(&a->owner, &b->owner)
                                : (a->time_s > b->time_s) - (a->time_s < b->time_s);
}

struct kj_launch_index *kj_launch_index_new(const struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    struct kj_launch_index *index = KJ_NEW(struct kj_launch_index, 1);
    *index = (struct kj_launch_index){.result = result,
                                      .issues = KJ_NEW(struct issue, recording->launch_count),
                                      .issue_count = recording->launch_count,
                                      .reach_s = KJ_NEW(double, recording->launch_count)};
    uint64_t *owners = owners_of_lanes(recording);
    bool in_order = true;
    for (uint32_t i = 0; i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        index->reach_s[i] = i ? fmax(index->reach_s[i - 1], launch->end_s) : launch->end_s;
        index->issues[i] =
            (struct issue){launch->lane == KJ_NONE ? ANYONE : owners[launch->lane],
                           isnan(launch->issued_s) ? launch->start_s : launch->issued_s, i, 0};
        in_order &= !i || by_owner_and_time(&index->issues[i - 1], &index->issues[i]) <= 0;
    }
    if (!in_order)
        qsort(index->issues, index->issue_count, sizeof *index->issues, by_owner_and_time);
    free(owners);
    return index;
}

void kj_launch_index_free(struct kj_launch_index *index)
{
    free(index->issues);
    free(index->reach_s);
    free(index);
}

static struct kj_tally *count_launch(struct kj_size_sums *sums, uint32_t size)
{
    if (!sums->of_size[size].launches++)
        sums->listed[sums->count++] = size;
    return &sums->of_size[size];
}

static void add_issued(const struct kj_result *result, const struct kj_launch *launch,
                       struct kj_size_sums *sums)
{
    struct kj_tally *tally = count_launch(sums, result->size_of_kind[launch->kind]);
    tally->time_s += kj_selected_time_s(result, launch);
    double from_s = fmax(launch->start_s, result->window.from_s);
    double to_s = fmin(launch->end_s, result->window.to_s);
    if (from_s < to_s)
        tally->known_s += to_s - from_s - kj_ranges_overlap_s(&result->gaps, from_s, to_s);
}

static size_t first_issue(const struct kj_launch_index *index, uint64_t owner, double time_s)
{
    struct issue wanted = {.owner = owner, .time_s = time_s};
    size_t first = 0;
    for (size_t left = index->issue_count; left; left /= 2)
        if (by_owner_and_time(&index->issues[first + left / 2], &wanted) < 0)
            first += left-- / 2 + 1;
    return first;
}

double kj_sum_issued(struct kj_launch_index *index, const struct kj_region *region, uint32_t mark,
                     struct kj_size_sums *sums)
{
    const struct kj_recording *recording = index->result->recording;
    const struct kj_lane *lane = &recording->lanes[region->lane];
    const uint64_t owners[] = {owner_key(lane->pid, lane->thread),
                               owner_key(lane->pid, WHOLE_PROCESS), ANYONE};
    double end_s = region->end_s;
    for (size_t i = 0; i < KJ_COUNT(owners); i++) {
        for (struct issue *issue = index->issues + first_issue(index, owners[i], region->begin_s);
             issue < index->issues + index->issue_count && issue->owner == owners[i] &&
             issue->time_s <= region->end_s;
             issue++) {
            const struct kj_launch *launch = &recording->launches[issue->launch];
            end_s = fmax(end_s, launch->end_s);
            if (issue->mark == mark || !kj_is_selected(index->result, launch))
                continue;
            index->unissued_count += !issue->mark && isnan(launch->issued_s);
            issue->mark = mark;
            add_issued(index->result, launch, sums);
        }
    }
    return end_s;
}

size_t kj_unissued_count(const struct kj_launch_index *index)
{
    return index->unissued_count;
}

/* The first launch from `first` on that may be running after the time. */
static size_t first_reaching(const struct kj_launch_index *index, size_t first, double time_s)
{
    for (size_t left = index->issue_count - first; left; left /= 2)
        if (index->reach_s[first + left / 2] <= time_s)
            first += left-- / 2 + 1;
    return first;
}

void kj_sum_running(const struct kj_launch_index *index, const struct kj_ranges *ranges,
                    struct kj_size_sums *sums, double *busy_s)
{
    const struct kj_result *result = index->result;
    const struct kj_launch *launches = result->recording->launches;
    double *until_s = KJ_NEW(double, result->sensor_count);
    for (size_t i = 0; i < result->sensor_count; i++) {
        until_s[i] = -INFINITY;
        busy_s[i] = 0;
    }
    for (size_t i = 0, at = 0; i < ranges->count; i++) {
        for (at = first_reaching(index, at, ranges->items[i].from_s);
             at < index->issue_count && launches[at].start_s < ranges->items[i].to_s; at++) {
            const struct kj_launch *launch = &launches[at];
            double within_s = kj_ranges_overlap_s(ranges, launch->start_s, launch->end_s);
            uint32_t size = result->size_of_kind[launch->kind];
            if (within_s <= 0 || size == KJ_NONE)
                continue;
            count_launch(sums, size)->known_s += within_s;
            const struct kj_device_row *device = &result->devices[kj_device_of_size(result, size)];
            for (size_t j = 0; j < device->sensor_count; j++) {
                double *until = &until_s[device->sensors[j]];
                if (launch->end_s <= *until)
                    continue;
                busy_s[device->sensors[j]] +=
                    *until > launch->start_s ? kj_ranges_overlap_s(ranges, *until, launch->end_s)
                                             : within_s;
                *until = launch->end_s;
            }
        }
    }
    free(until_s);
}

struct kj_size_sums kj_size_sums_new(const struct kj_result *result)
{
    return (struct kj_size_sums){KJ_NEW(struct kj_tally, result->size_count),
                                 KJ_NEW(uint32_t, result->size_count), 0};
}

void kj_size_sums_clear(struct kj_size_sums *sums)
{
    while (sums->count)
        sums->of_size[sums->listed[--sums->count]] = (struct kj_tally){0};
}

void kj_size_sums_free(struct kj_size_sums *sums)
{
    free(sums->of_size);
    free(sums->listed);
}

struct kj_portion kj_portion_of(const struct kj_result *result, const struct kj_size_sums *sums,
                                uint32_t size)
{
    double whole_s = result->sizes[size].tally.known_s;
    return (struct kj_portion){size, whole_s > 0 ? sums->of_size[size].known_s / whole_s : 0};
}
