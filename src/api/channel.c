#include "api/channel.h"

#include "os/memory.h"

#include <math.h>

/* So the marks reach back at least eight seconds, however fast the sensor. */
static const double CLOSEST_MARKS_S = 0.002;

void kj_channel_init(struct kj_channel *channel, const struct kj_sensor_info *info)
{
    channel->info = *info;
    channel->integrator = kj_integrator_for(&channel->info, info->period_s);
    channel->renewals = kj_renewals_new(info);
    channel->newest.time_s = NAN;
}

static const struct kj_mark *mark_before(const struct kj_channel *channel, size_t count)
{
    return &channel->marks[(count - 1) % KJ_KEPT_MARKS];
}

static void keep_newest(struct kj_channel *channel)
{
    channel->marks[channel->mark_count++ % KJ_KEPT_MARKS] = channel->newest;
}

/* A counter that has not been renewed would pass for a moment without power. */
static bool is_stale(const struct kj_channel *channel, struct kj_reading reading)
{
    struct kj_reading last = channel->integrator.last;
    return channel->info.sampling == KJ_COUNTER && reading.value == last.value &&
           reading.time_s - last.time_s < 2 * channel->info.period_s;
}

static double variance_j2(const struct kj_sensor_info *info, const struct kj_step *step,
                          bool was_held)
{
    double span_s = fmax(step->to_s - step->from_s, info->period_s);
    /* Windows that overlap leave little unseen. */
    double unseen_s = span_s * span_s / fmax(span_s, 2 * info->window_s);
    /* But a value that was held may have been renewed at any moment between two readings. */
    if (was_held)
        unseen_s = fmax(unseen_s, span_s / 2);
    double doubt_j = (step->to_w - step->from_w) * unseen_s;
    return doubt_j * doubt_j / 2;
}

void kj_channel_add(struct kj_channel *channel, struct kj_reading reading)
{
    struct kj_step step;
    bool was_held = channel->renewals.held;
    kj_renewals_add(&channel->renewals, reading);
    if (is_stale(channel, reading) || !kj_integrate(&channel->integrator, reading, &step))
        return;
    struct kj_mark *newest = &channel->newest;
    if (!channel->mark_count) {
        newest->time_s = step.from_s;
        keep_newest(channel);
    }
    newest->time_s = step.to_s;
    if (step.unknown) {
        newest->unknown_s += step.to_s - step.from_s;
        KJ_SET_TEXT(channel->cause, step.unknown);
    } else {
        newest->joules += kj_step_energy(&step);
        newest->variance_j2 += variance_j2(&channel->info, &step, was_held);
    }
    if (newest->time_s - mark_before(channel, channel->mark_count)->time_s >= CLOSEST_MARKS_S)
        keep_newest(channel);
}

/* How many marks were made before the time; 0 if the last of those is not kept. */
static size_t marks_before(const struct kj_channel *channel, double time_s)
{
    for (size_t count = channel->mark_count; count && channel->mark_count - count < KJ_KEPT_MARKS;
         count--)
        if (mark_before(channel, count)->time_s < time_s)
            return count;
    return 0;
}

struct kj_mark kj_channel_at(const struct kj_channel *channel, double time_s)
{
    size_t count = marks_before(channel, time_s);
    if (!count || time_s > channel->newest.time_s)
        return (struct kj_mark){time_s, NAN, NAN, NAN};
    const struct kj_mark *before = mark_before(channel, count);
    const struct kj_mark *after =
        count < channel->mark_count ? mark_before(channel, count + 1) : &channel->newest;
    double part = (time_s - before->time_s) / (after->time_s - before->time_s);
    return (struct kj_mark){time_s, before->joules + part * (after->joules - before->joules),
                            after->unknown_s, after->variance_j2};
}
