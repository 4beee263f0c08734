/* One sensor's running total of energy, with its recent past, in fixed memory. */
#pragma once

#include "api/renewals.h"

enum { KJ_KEPT_MARKS = 4096 };

/* Running totals at one time. */
struct kj_mark {
    double time_s, joules;
    double unknown_s;
    double variance_j2; /* from not knowing the power between readings */
};

struct kj_channel {
    struct kj_sensor_info info;
    struct kj_integrator integrator;
    struct kj_renewals renewals;
    char cause[KJ_NAME_SIZE]; /* the last reason why its energy was unknown */
    struct kj_mark newest;
    struct kj_mark marks[KJ_KEPT_MARKS];
    size_t mark_count; /* ever made */
};

/* The channel must stay where it is. */
void kj_channel_init(struct kj_channel *channel, const struct kj_sensor_info *info);
void kj_channel_add(struct kj_channel *channel, struct kj_reading reading);

/* Its joules are NAN if the time lies outside what is kept. */
struct kj_mark kj_channel_at(const struct kj_channel *channel, double time_s);
