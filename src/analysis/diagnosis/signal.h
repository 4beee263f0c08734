/* A clock, temperature, limit or load as a function of time, from readings that come seldom. */
#pragma once

#include "analysis/ranges.h"

/* Each step's value holds until the next step. It is NAN before the first. */
struct kj_signal {
    struct kj_reading *steps;
    size_t count;
};

/* A value changes halfway between the readings that differ. A counter gives its rate. */
struct kj_signal kj_signal_of(const struct kj_series *series);

/* The same from those readings alone that tell of the device at work. Between kernels a clock may
 * be parked or asleep, which says nothing about the kernels. A series that stays at `ceiling`
 * throughout the work needs no reading inside it. */
struct kj_signal kj_signal_at_work(const struct kj_series *series, const struct kj_ranges *work,
                                   double ceiling);

/* How often the series was polled, which thinned readings show only where they change. */
double kj_polling_interval_s(const struct kj_series *series);

/* Joins `other` into the signal, and releases it. */
void kj_signal_join(struct kj_signal *signal, struct kj_signal other,
                    double (*combine)(double, double));

double kj_signal_at(const struct kj_signal *signal, double time_s);

/* Over the part of a stretch where the value is known; NAN without any. */
struct kj_signal_summary {
    double mean, lowest, highest;
    double nonzero_share;
};

struct kj_signal_summary kj_signal_over(const struct kj_signal *signal, double from_s, double to_s);

/* A reading of KJ_THROTTLE as bits. One that is unknown or cannot be true has none. */
static inline unsigned kj_throttle_bits(double value)
{
    return value > 0 && value <= UINT32_MAX ? (unsigned)value : 0;
}
