#include "analysis/ranges.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

void kj_ranges_add(struct kj_ranges *ranges, double from_s, double to_s)
{
    if (from_s < to_s)
        *KJ_APPEND(ranges->items, ranges->count) = (struct kj_time_range){from_s, to_s};
}

static int by_start(const void *a, const void *b)
{
    const struct kj_time_range *first = a, *second = b;
    return (first->from_s > second->from_s) - (first->from_s < second->from_s);
}

void kj_ranges_merge(struct kj_ranges *ranges)
{
    if (!ranges->count)
        return;
    qsort(ranges->items, ranges->count, sizeof *ranges->items, by_start);
    size_t last = 0;
    for (size_t i = 1; i < ranges->count; i++) {
        if (ranges->items[i].from_s <= ranges->items[last].to_s)
            ranges->items[last].to_s = fmax(ranges->items[last].to_s, ranges->items[i].to_s);
        else
            ranges->items[++last] = ranges->items[i];
    }
    ranges->count = last + 1;
}

double kj_ranges_overlap_s(const struct kj_ranges *ranges, double from_s, double to_s)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ranges->items[middle].to_s <= from_s)
            low = middle + 1;
        else
            high = middle;
    }
    double overlap_s = 0;
    for (size_t i = low; i < ranges->count && ranges->items[i].from_s < to_s; i++)
        overlap_s += fmin(to_s, ranges->items[i].to_s) - fmax(from_s, ranges->items[i].from_s);
    return overlap_s;
}

struct kj_ranges kj_ranges_outside(const struct kj_ranges *ranges, struct kj_time_range window)
{
    struct kj_ranges rest = {0};
    double from_s = window.from_s;
    for (size_t i = 0; i < ranges->count; i++) {
        kj_ranges_add(&rest, from_s, fmin(window.to_s, ranges->items[i].from_s));
        from_s = fmax(from_s, ranges->items[i].to_s);
    }
    kj_ranges_add(&rest, from_s, window.to_s);
    return rest;
}
