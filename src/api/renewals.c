#include "api/renewals.h"

#include <math.h>

static const double LONGEST_PERIOD_S = 10;

struct kj_renewals kj_renewals_new(const struct kj_sensor_info *info)
{
    return (struct kj_renewals){.stated_s = fmax(0, info->period_s),
                                .value = NAN,
                                .last_s = NAN,
                                .closest_s = INFINITY,
                                .edge_s = NAN};
}

void kj_renewals_add(struct kj_renewals *renewals, struct kj_reading reading)
{
    if (isnan(reading.value))
        return;
    bool first = isnan(renewals->value);
    renewals->held = reading.value == renewals->value;
    renewals->repeats += renewals->held;
    renewals->value = reading.value;
    if (first || renewals->held)
        return;
    if (!renewals->changes++)
        renewals->first_s = reading.time_s;
    renewals->closest_s = fmin(renewals->closest_s, reading.time_s - renewals->last_s);
    renewals->latency_s = fmax(renewals->latency_s, reading.time_s - renewals->edge_s);
    renewals->last_s = reading.time_s;
    renewals->edge_s = NAN;
}

void kj_renewals_note_edge(struct kj_renewals *renewals, double time_s)
{
    renewals->edge_s = fmin(renewals->edge_s, time_s);
}

/* A part of a package may sleep, but any other counter moves whenever it is renewed. */
static bool always_moves(const struct kj_sensor_info *info)
{
    return info->sampling == KJ_COUNTER && !*info->parent;
}

static bool may_be_slow(const struct kj_renewals *renewals, double settle_s)
{
    return renewals->stated_s == 0 && renewals->closest_s > settle_s / 2;
}

bool kj_renewals_are_awaited(const struct kj_renewals *renewals, const struct kj_sensor_info *info,
                             double settle_s)
{
    if (always_moves(info))
        return renewals->changes < 2;
    return may_be_slow(renewals, settle_s) &&
           (!isnan(renewals->edge_s) || (renewals->latency_s > 0 && renewals->changes < 2));
}

double kj_renewal_period_s(const struct kj_renewals *renewals, const struct kj_sensor_info *info,
                           double settle_s)
{
    double period_s = 0;
    if (renewals->changes < 2)
        return 0;
    if (always_moves(info) && renewals->repeats > renewals->changes / 2)
        period_s = (renewals->last_s - renewals->first_s) / (double)(renewals->changes - 1);
    /* Under a steady load, a quick sensor changes seldom too. But it does so promptly. */
    else if (may_be_slow(renewals, settle_s) && renewals->latency_s > settle_s / 2)
        period_s = fmin(renewals->closest_s, 4 * renewals->latency_s);
    return fmin(period_s, LONGEST_PERIOD_S);
}
