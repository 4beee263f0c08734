#include "analysis/fit/edges.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

struct ending {
    double time_s;
    uint32_t column;
};

/* The launches still running, as a heap with the earliest end on top. */
struct running {
    struct ending *heap;
    size_t count, most;
};

static void add_edge(struct kj_edges *edges, double time_s, uint32_t code)
{
    edges->times[edges->count] = time_s;
    edges->codes[edges->count++] = code;
}

static void push(struct running *running, struct ending ending)
{
    if (running->count == running->most)
        KJ_APPEND(running->heap, running->most);
    size_t at = running->count++;
    for (; at && running->heap[(at - 1) / 2].time_s > ending.time_s; at = (at - 1) / 2)
        running->heap[at] = running->heap[(at - 1) / 2];
    running->heap[at] = ending;
}

static void end_launches(struct running *running, double until_s, struct kj_edges *edges)
{
    struct ending *heap = running->heap;
    while (running->count && heap[0].time_s <= until_s) {
        add_edge(edges, heap[0].time_s, 2 * heap[0].column + 1);
        struct ending last = heap[--running->count];
        size_t at = 0;
        for (size_t child = 1; child < running->count; at = child, child = 2 * at + 1) {
            child += child + 1 < running->count && heap[child + 1].time_s < heap[child].time_s;
            if (heap[child].time_s >= last.time_s)
                break;
            heap[at] = heap[child];
        }
        heap[at] = last;
    }
}

static struct kj_edges reserve_edges(size_t count)
{
    return (struct kj_edges){KJ_NEW(double, count), KJ_NEW(uint32_t, count), 0};
}

struct kj_edges kj_edges_of_launches(const struct kj_fit_problem *problem)
{
    double from_s = fmin(problem->window.from_s, problem->readings[0].time_s - KJ_MEMORY_S);
    double to_s = fmax(problem->window.to_s,
                       problem->readings[problem->reading_count - 1].time_s + KJ_MEMORY_S);
    struct kj_edges edges = reserve_edges(2 * problem->launch_count);
    struct running running = {0};
    for (size_t i = 0; i < problem->launch_count; i++) {
        const struct kj_launch *launch = &problem->launches[i];
        uint32_t column = problem->column_of_kind[launch->kind];
        if (column == KJ_NONE || !(launch->end_s > launch->start_s) || launch->end_s < from_s ||
            launch->start_s > to_s)
            continue;
        end_launches(&running, launch->start_s, &edges);
        add_edge(&edges, fmax(launch->start_s, from_s), 2 * column);
        push(&running, (struct ending){fmin(launch->end_s, to_s), column});
    }
    end_launches(&running, INFINITY, &edges);
    free(running.heap);
    return edges;
}

void kj_edges_free(struct kj_edges *edges)
{
    free(edges->times);
    free(edges->codes);
}

double kj_counted_s(const struct kj_fit_problem *problem, double from_s, double to_s)
{
    from_s = from_s > problem->window.from_s ? from_s : problem->window.from_s;
    to_s = to_s < problem->window.to_s ? to_s : problem->window.to_s;
    if (!(to_s > from_s))
        return 0;
    size_t first = 0;
    for (size_t end = problem->gap_count; first < end;) {
        size_t middle = (first + end) / 2;
        if (problem->gaps[middle].to_s <= from_s)
            first = middle + 1;
        else
            end = middle;
    }
    double counted_s = to_s - from_s;
    for (size_t i = first; i < problem->gap_count && problem->gaps[i].from_s < to_s; i++)
        counted_s -= fmin(to_s, problem->gaps[i].to_s) - fmax(from_s, problem->gaps[i].from_s);
    return counted_s > 0 ? counted_s : 0;
}

struct kj_exposure *kj_edges_exposures(const struct kj_edges *edges,
                                       const struct kj_fit_problem *problem)
{
    struct kj_exposure *exposures = KJ_NEW(struct kj_exposure, problem->column_count);
    struct kj_exposure elapsed = {0}; /* since the device was last idle, to keep precision */
    long running = 0;
    for (size_t i = 0; i < edges->count; i++) {
        if (running) {
            double step_s = kj_counted_s(problem, edges->times[i - 1], edges->times[i]);
            elapsed.busy_s += step_s;
            elapsed.shared_s += step_s / (double)running;
        } else {
            elapsed = (struct kj_exposure){0};
        }
        int sign = edges->codes[i] & 1 ? 1 : -1;
        exposures[edges->codes[i] / 2].busy_s += sign * elapsed.busy_s;
        exposures[edges->codes[i] / 2].shared_s += sign * elapsed.shared_s;
        running -= sign;
    }
    return exposures;
}

void kj_track_change(struct kj_track *track, double time_s, double change)
{
    track->changes[track->edges.count] = change;
    add_edge(&track->edges, time_s, 2 * (uint32_t)track->edges.count);
}

struct kj_track kj_track_reserve(size_t count)
{
    return (struct kj_track){reserve_edges(count), KJ_NEW(double, count), .peak = 1};
}

double kj_track_integral(const struct kj_track *track, const struct kj_fit_problem *problem)
{
    double level = 0, sum = 0;
    for (size_t i = 0; i < track->edges.count; i++) {
        level += track->changes[i];
        double until_s = i + 1 < track->edges.count ? track->edges.times[i + 1] : INFINITY;
        sum += level * kj_counted_s(problem, track->edges.times[i], until_s);
    }
    return sum;
}

void kj_track_free(struct kj_track *track)
{
    kj_edges_free(&track->edges);
    free(track->changes);
}
