/* Each sample bounds another clock's offset from the host's. The tightest sample of every second
 * becomes a knot, neighbouring knots smooth it, and times between knots are interpolated. */
#include "analysis/timeline.h"

#include "analysis/ticks.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

static const double KNOT_SPACING_S = 1;
static const double LIKELY_DRIFT = 2e-4;
static const double TIGHTEST_S = 1e-6;
enum { NEIGHBOURS = 6 };

struct knot {
    double value_s, measured_s, half_width_s;
    double offset_s, drift;
};

struct clock_map {
    struct knot *knots;
    size_t count, recent;
};

/* Samples, launches and readings all compare by one double in them. */
#define COMPARE_BY(name, type, field)                                                              \
    static int name(const void *a, const void *b)                                                  \
    {                                                                                              \
        double first = ((const struct type *)a)->field, second = ((const struct type *)b)->field;  \
        return (first > second) - (first < second);                                                \
    }
COMPARE_BY(sample_order, kj_clock_sample, value_s)
COMPARE_BY(launch_order, kj_launch, start_s)
COMPARE_BY(burst_order, kj_burst, start_s)
COMPARE_BY(region_order, kj_region, begin_s)
COMPARE_BY(reading_order, kj_reading, time_s)

static void put_in_order(void *items, size_t count, size_t size,
                         int (*order)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        if (order((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, order);
            return;
        }
    }
}

/* A weighted straight line through the neighbours, kept inside the knot's own bounds. */
static void smooth_knot(struct clock_map *map, size_t at)
{
    struct knot *knot = &map->knots[at];
    double weights = 0, x = 0, y = 0, xx = 1 / (LIKELY_DRIFT * LIKELY_DRIFT), xy = 0;
    for (size_t i = at > NEIGHBOURS ? at - NEIGHBOURS : 0; i < map->count && i <= at + NEIGHBOURS;
         i++) {
        double weight = pow(map->knots[i].half_width_s, -2);
        double dx = map->knots[i].value_s - knot->value_s;
        double dy = map->knots[i].measured_s - knot->measured_s;
        weights += weight;
        x += weight * dx;
        y += weight * dy;
        xx += weight * dx * dx;
        xy += weight * dx * dy;
    }
    double drift = (xy - x * y / weights) / (xx - x * x / weights);
    knot->drift = fmax(-10 * LIKELY_DRIFT, fmin(10 * LIKELY_DRIFT, drift));
    double correction_s = (y - knot->drift * x) / weights;
    knot->offset_s =
        knot->measured_s + fmax(-knot->half_width_s, fmin(knot->half_width_s, correction_s));
}

static struct clock_map map_clock(struct kj_clock *clock)
{
    put_in_order(clock->samples, clock->sample_count, sizeof *clock->samples, sample_order);
    struct clock_map map = {KJ_NEW(struct knot, clock->sample_count), 0, 0};
    double block_s = -INFINITY;
    for (size_t i = 0; i < clock->sample_count; i++) {
        const struct kj_clock_sample *sample = &clock->samples[i];
        struct knot knot = {
            .value_s = sample->value_s,
            .measured_s = (sample->earliest_s + sample->latest_s) / 2 - sample->value_s,
            .half_width_s = fabs(sample->latest_s - sample->earliest_s) / 2 + TIGHTEST_S};
        if (!map.count || sample->value_s >= block_s + KNOT_SPACING_S) {
            block_s = sample->value_s;
            map.knots[map.count++] = knot;
        } else if (knot.half_width_s < map.knots[map.count - 1].half_width_s) {
            map.knots[map.count - 1] = knot;
        }
    }
    for (size_t i = 0; i < map.count; i++)
        smooth_knot(&map, i);
    return map;
}

static double to_host(struct clock_map *map, double value_s)
{
    size_t i = map->recent;
    while (i > 0 && value_s < map->knots[i].value_s)
        i--;
    while (i + 1 < map->count && value_s >= map->knots[i + 1].value_s)
        i++;
    map->recent = i;
    const struct knot *knot = &map->knots[i];
    double drift = knot->drift;
    if (i + 1 < map->count && value_s > knot->value_s)
        drift = (knot[1].offset_s - knot->offset_s) / (knot[1].value_s - knot->value_s);
    return value_s + knot->offset_s + drift * (value_s - knot->value_s);
}

static void move_span(struct clock_map *map, double *start_s, double *end_s)
{
    *start_s = to_host(map, *start_s);
    *end_s = fmax(*start_s, to_host(map, *end_s));
}

static uint32_t clock_of(const struct kj_recording *recording, uint32_t kind)
{
    return recording->devices[recording->kinds[kind].device].clock;
}

/* A recording cut short may end before a device's first sample. No launch starts before it was
 * issued, and the one that waited least tells the offset best. */
static void sample_from_launches(struct kj_recording *recording)
{
    bool *unsampled = KJ_NEW(bool, recording->clock_count);
    for (size_t i = 0; i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        uint32_t index = clock_of(recording, launch->kind);
        if (index == KJ_NONE || isnan(launch->issued_s))
            continue;
        struct kj_clock *clock = &recording->clocks[index];
        struct kj_clock_sample sample = {launch->issued_s, launch->issued_s, launch->start_s};
        if (!clock->sample_count) {
            unsampled[index] = true;
            *KJ_APPEND(clock->samples, clock->sample_count) = sample;
        } else if (unsampled[index] && sample.earliest_s - sample.value_s >
                                           clock->samples->earliest_s - clock->samples->value_s) {
            *clock->samples = sample;
        }
    }
    free(unsampled);
}

static void align_series(struct kj_series *series, struct clock_map *maps)
{
    if (series->clock != KJ_NONE && !maps[series->clock].count) {
        series->reading_count = 0;
        KJ_SET_TEXT(series->info.problem, "its clock was never compared with this machine's");
    }
    for (size_t i = 0; series->clock != KJ_NONE && i < series->reading_count; i++)
        series->readings[i].time_s = to_host(&maps[series->clock], series->readings[i].time_s);
    series->clock = KJ_NONE;
    put_in_order(series->readings, series->reading_count, sizeof *series->readings, reading_order);
}

void kj_align_clocks(struct kj_recording *recording)
{
    kj_convert_ticks(recording);
    sample_from_launches(recording);
    struct clock_map *maps = KJ_NEW(struct clock_map, recording->clock_count);
    for (size_t i = 0; i < recording->clock_count; i++)
        maps[i] = map_clock(&recording->clocks[i]);

    for (size_t i = 0; i < recording->launch_count; i++) {
        struct kj_launch *launch = &recording->launches[i];
        uint32_t clock = clock_of(recording, launch->kind);
        if (clock != KJ_NONE && maps[clock].count)
            move_span(&maps[clock], &launch->start_s, &launch->end_s);
    }
    for (size_t i = 0; i < recording->burst_count; i++) {
        struct kj_burst *burst = &recording->bursts[i];
        uint32_t clock = clock_of(recording, burst->kind);
        if (clock != KJ_NONE && maps[clock].count)
            move_span(&maps[clock], &burst->start_s, &burst->end_s);
    }
    for (size_t i = 0; i < recording->device_count; i++)
        recording->devices[i].clock = KJ_NONE;
    for (size_t i = 0; i < recording->series_count; i++)
        align_series(&recording->series[i], maps);
    put_in_order(recording->launches, recording->launch_count, sizeof *recording->launches,
                 launch_order);
    put_in_order(recording->bursts, recording->burst_count, sizeof *recording->bursts, burst_order);
    put_in_order(recording->regions, recording->region_count, sizeof *recording->regions,
                 region_order);

    for (size_t i = 0; i < recording->clock_count; i++)
        free(maps[i].knots);
    free(maps);
}
