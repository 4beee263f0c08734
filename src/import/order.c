/* Puts a log's readings in the order of time, each at a time of its own. */
#include "import/log.h"

#include <math.h>
#include <stdlib.h>

static int by_time(const void *a, const void *b)
{
    const struct kj_reading *x = a, *y = b;
    return (x->time_s > y->time_s) - (x->time_s < y->time_s);
}

double kj_track_spacing(const struct kj_track *track)
{
    enum { ENOUGH = 501 };
    struct kj_reading steps[ENOUGH];
    size_t count = 0;
    for (size_t i = 1; i < track->count && count < ENOUGH; i++) {
        double step_s = fabs(track->readings[i].time_s - track->readings[i - 1].time_s);
        if (step_s > 0)
            steps[count++].time_s = step_s;
    }
    qsort(steps, count, sizeof *steps, by_time);
    return count ? steps[count / 2].time_s : 0;
}

static void reverse(struct kj_track *track)
{
    for (size_t i = 0; i < track->count / 2; i++) {
        struct kj_reading first = track->readings[i];
        track->readings[i] = track->readings[track->count - 1 - i];
        track->readings[track->count - 1 - i] = first;
    }
}

static size_t run_length(const struct kj_track *track, size_t first)
{
    size_t end = first + 1;
    while (end < track->count && track->readings[end].time_s == track->readings[first].time_s)
        end++;
    return end - first;
}

/* A log of steps gives each edge two rows with one stamp: the level before, and the one after. */
static bool separate_edges(struct kj_track *track)
{
    struct kj_reading *rows = track->readings;
    for (size_t i = 0, length; i < track->count; i += length) {
        length = run_length(track, i);
        bool is_edge = length == 2 && rows[i].value != rows[i + 1].value &&
                       (!i || rows[i - 1].value == rows[i].value) &&
                       (i + 2 == track->count || rows[i + 2].value == rows[i + 1].value);
        if (length > 1 && !is_edge)
            return false;
    }
    for (size_t i = 1; i < track->count; i++)
        if (rows[i].time_s == rows[i - 1].time_s)
            rows[i].time_s = nextafter(rows[i].time_s + 1e-7, INFINITY);
    return true;
}

/* After swapped rows the times catch up; after a clock that was set back they do not. */
static bool was_set_back(const struct kj_track *track, double spacing_s)
{
    const struct kj_reading *rows = track->readings;
    for (size_t i = 3; i + 2 < track->count; i++) {
        bool coarse =
            rows[i - 3].time_s == rows[i - 2].time_s || rows[i + 1].time_s == rows[i + 2].time_s;
        if (rows[i - 1].time_s - rows[i].time_s > 0.05 && !coarse &&
            rows[i + 1].time_s - rows[i - 2].time_s < 2 * spacing_s)
            return true;
    }
    return false;
}

/* A stamp coarser than the rows repeats, so the rows are spread evenly over its tick. The log
 * begins late in its first tick and ends early in its last. */
static void spread_repeated_stamps(struct kj_track *track)
{
    size_t ticks = 0;
    double tick_s = INFINITY;
    for (size_t i = 0; i < track->count; i += run_length(track, i), ticks++)
        if (i)
            tick_s = fmin(tick_s, track->readings[i].time_s - track->readings[i - 1].time_s);
    if (ticks == track->count || ticks < 2)
        return;
    size_t previous = 0;
    for (size_t first = 0, length; first < track->count; first += length, previous = length) {
        length = run_length(track, first);
        size_t neighbour = first == 0                       ? run_length(track, length)
                           : first + length == track->count ? previous
                                                            : 0;
        size_t slots = neighbour > length ? neighbour : length;
        for (size_t i = 0; i < length; i++)
            track->readings[first + i].time_s +=
                tick_s * (double)(i + (first ? 0 : slots - length)) / (double)slots;
    }
}

bool kj_log_order_rows(struct kj_log *log)
{
    for (struct kj_track *track = log->tracks; track < log->tracks + log->track_count; track++) {
        const struct kj_log_device *device = &log->devices[track->device];
        if (device->falls && !device->rises) {
            reverse(track);
        } else if (device->falls) {
            /* Threads that log side by side swap a few rows; more is a second run. */
            double spacing_s = kj_track_spacing(track);
            if (device->falls > device->rises / 4 + 1 ||
                device->largest_fall_s > 1.5 * spacing_s + 0.05 || was_set_back(track, spacing_s))
                return KJ_REFUSE(log->lines, device->fall_line,
                                 "the time goes back by %.6g s; if a second run starts here, split "
                                 "the file, otherwise sort its rows by time",
                                 device->largest_fall_s);
            qsort(track->readings, track->count, sizeof *track->readings, by_time);
        }
        if (!separate_edges(track))
            spread_repeated_stamps(track);
    }
    return true;
}
