#include "api/meter.h"

#include <math.h>

static void sleep_until(const struct kj_meter *meter, double time_s)
{
    kj_sleep_until(meter->origin_ns + (int64_t)(time_s * 1e9));
}

static double stated_settle_s(const struct kj_meter *meter)
{
    return (double)kj_sensors_settle_ns(meter->sensors) / 1e9;
}

void kj_plan_rests(struct kj_meter *meter)
{
    double unstated_s = 0;
    for (size_t i = 0; i < meter->count; i++) {
        const struct kj_channel *channel = &meter->probes[i].channel;
        if (meter->uses[i].verdict != KJ_COUNTED)
            continue;
        meter->period_s = fmax(meter->period_s, channel->info.period_s);
        unstated_s = fmax(unstated_s, channel->info.period_s - channel->renewals.stated_s);
    }
    /* A value may be a period old and the mean of the one before, and a learned period is rough. */
    meter->settle_s = fmax(stated_settle_s(meter) + 2 * unstated_s, 2 * meter->period_s);
    meter->calm_s = fmax(fmax(0.05, meter->settle_s / 2), KJ_CALM_PERIODS * meter->period_s);
}

static bool awaits_a_change(struct kj_meter *meter)
{
    bool any = false;
    pthread_mutex_lock(&meter->lock);
    for (size_t i = 0; i < meter->count; i++) {
        const struct kj_channel *channel = &meter->probes[i].channel;
        any |= meter->uses[i].verdict == KJ_COUNTED &&
               kj_renewals_are_awaited(&channel->renewals, &channel->info, stated_settle_s(meter));
    }
    pthread_mutex_unlock(&meter->lock);
    return any;
}

/* Returns whether a sensor proved slower than the rests allowed for. */
static bool learn_periods(struct kj_meter *meter, double since_s)
{
    while (!meter->waited_in_vain && awaits_a_change(meter)) {
        sleep_until(meter, kj_meter_now_s(meter) + 0.02);
        meter->waited_in_vain = kj_meter_now_s(meter) > since_s + 2 + 4 * stated_settle_s(meter);
    }
    bool slower = false;
    pthread_mutex_lock(&meter->lock);
    for (size_t i = 0; i < meter->count; i++) {
        struct kj_channel *channel = &meter->probes[i].channel;
        double period_s =
            kj_renewal_period_s(&channel->renewals, &channel->info, stated_settle_s(meter));
        if (meter->uses[i].verdict == KJ_COUNTED && period_s > 1.25 * channel->info.period_s) {
            channel->info.period_s = period_s;
            slower = true;
        }
    }
    pthread_mutex_unlock(&meter->lock);
    if (slower)
        kj_plan_rests(meter);
    return slower;
}

static double note_edge(struct kj_meter *meter)
{
    pthread_mutex_lock(&meter->lock);
    double now_s = kj_meter_now_s(meter);
    for (size_t i = 0; i < meter->count; i++)
        kj_renewals_note_edge(&meter->probes[i].channel.renewals, now_s);
    pthread_mutex_unlock(&meter->lock);
    return now_s;
}

static bool has_caught_up(struct kj_meter *meter, double time_s)
{
    bool all = true;
    pthread_mutex_lock(&meter->lock);
    for (size_t i = 0; i < meter->count; i++)
        all &= meter->uses[i].verdict != KJ_COUNTED ||
               meter->probes[i].channel.newest.time_s >= time_s;
    pthread_mutex_unlock(&meter->lock);
    return all;
}

static double rest_as_planned(struct kj_meter *meter, double since_s)
{
    /* A counter that is polled seldom would otherwise smear the work into the calm part. */
    sleep_until(meter, since_s + meter->settle_s);
    kj_sampler_read_now(meter->sensors);
    double from_s = kj_meter_now_s(meter), to_s = from_s + meter->calm_s;
    sleep_until(meter, to_s);
    double give_up_s = kj_meter_now_s(meter) + 2 + 2 * meter->period_s;
    for (;;) {
        kj_sampler_read_now(meter->sensors);
        if (has_caught_up(meter, to_s) || kj_meter_now_s(meter) > give_up_s)
            return from_s;
        sleep_until(meter, kj_meter_now_s(meter) + fmax(0.02, meter->period_s / 2));
    }
}

/* Returns when the calm part of the rest began. */
static double rest(struct kj_meter *meter, double since_s)
{
    double from_s = rest_as_planned(meter, since_s);
    return learn_periods(meter, since_s) ? rest_as_planned(meter, since_s) : from_s;
}

static double mean_w(struct kj_mark from, struct kj_mark to)
{
    return (to.joules - from.joules) / (to.time_s - from.time_s);
}

static struct kj_rest read_rest(const struct kj_channel *channel, double from_s, double calm_s)
{
    /* Rests are made to suit the counted sensors, and may be too short for another. */
    if (KJ_CALM_PERIODS * channel->info.period_s > calm_s)
        return (struct kj_rest){.idle_w = NAN, .doubt_w = NAN};
    struct kj_rest rest = {.from = kj_channel_at(channel, from_s),
                           .to = kj_channel_at(channel, from_s + calm_s)};
    struct kj_mark middle = kj_channel_at(channel, from_s + calm_s / 2);
    rest.idle_w = mean_w(rest.from, rest.to);
    rest.doubt_w = fabs(mean_w(rest.from, middle) - mean_w(middle, rest.to));
    return rest;
}

void kj_rounds_forget(struct kj_meter *meter)
{
    meter->round_count = 0;
    meter->rounds_s = 0;
}

void kj_rounds_prepare(struct kj_meter *meter)
{
    kj_rounds_forget(meter);
    double calm_from_s = rest(meter, kj_meter_now_s(meter));
    pthread_mutex_lock(&meter->lock);
    for (struct kj_probe *probe = meter->probes; probe < meter->probes + meter->count; probe++)
        probe->rest = read_rest(&probe->channel, calm_from_s, meter->calm_s);
    pthread_mutex_unlock(&meter->lock);
}

void kj_round_begin(struct kj_meter *meter, const char *name)
{
    /* Each round meets the sensor's own clock at another phase, so their spread shows its effect.
     */
    static const double GOLDEN_RATIO = 0.6180339887;
    double phase = fmod((double)meter->round_count * GOLDEN_RATIO, 1);
    /* Work that began right after the rest's last reading would always seem to begin late. */
    static const double POLLING_S = 0.02;
    double wait_s = meter->period_s > 0 ? phase * meter->period_s : (1 + phase) * POLLING_S;
    sleep_until(meter, kj_meter_now_s(meter) + wait_s);
    kj_begin(name ? name : "measured");
    meter->began_s = note_edge(meter);
}

static struct kj_round read_round(const struct kj_rest *before, const struct kj_rest *after,
                                  double began_s, double ended_s)
{
    if (after->to.unknown_s != before->from.unknown_s)
        return (struct kj_round){NAN, NAN, NAN};
    double lead_s = began_s - before->to.time_s, trail_s = after->from.time_s - ended_s;
    double joules =
        after->from.joules - before->to.joules - before->idle_w * lead_s - after->idle_w * trail_s;
    double idle_doubt_w = fabs(after->idle_w - before->idle_w) + (before->doubt_w + after->doubt_w);
    return (struct kj_round){joules,
                             joules - (before->idle_w + after->idle_w) / 2 * (ended_s - began_s),
                             idle_doubt_w * (lead_s + trail_s) +
                                 2 * sqrt(after->from.variance_j2 - before->to.variance_j2)};
}

void kj_round_end(struct kj_meter *meter)
{
    double ended_s = note_edge(meter);
    kj_end();
    double calm_from_s = rest(meter, ended_s);
    pthread_mutex_lock(&meter->lock);
    for (struct kj_probe *probe = meter->probes; probe < meter->probes + meter->count; probe++) {
        struct kj_rest after = read_rest(&probe->channel, calm_from_s, meter->calm_s);
        probe->rounds[meter->round_count] =
            read_round(&probe->rest, &after, meter->began_s, ended_s);
        probe->rest = after;
    }
    pthread_mutex_unlock(&meter->lock);
    meter->round_count++;
    meter->rounds_s += ended_s - meter->began_s;
}
