/* Many drivers do not say how often their value is renewed, so that is learnt from its changes. */
#pragma once

#include "analysis/energy.h"

struct kj_renewals {
    double stated_s; /* the driver's period; 0 for none */
    double value;
    size_t changes, repeats;
    bool held; /* the latest reading repeated the one before */
    double first_s, last_s, closest_s;
    double edge_s;    /* the first start or end of work since the last change; NAN for none */
    double latency_s; /* the longest from such an edge to a change */
};

struct kj_renewals kj_renewals_new(const struct kj_sensor_info *info);
void kj_renewals_add(struct kj_renewals *renewals, struct kj_reading reading);
void kj_renewals_note_edge(struct kj_renewals *renewals, double time_s);

/* Both take the time in which the sensor is expected to show a change. */
bool kj_renewals_are_awaited(const struct kj_renewals *renewals, const struct kj_sensor_info *info,
                             double settle_s);
/* 0 unless it has proved slow. */
double kj_renewal_period_s(const struct kj_renewals *renewals, const struct kj_sensor_info *info,
                           double settle_s);
