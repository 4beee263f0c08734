/* Helpers for the series that go beside energy: clocks, temperatures, limits and load. */
#pragma once

#include "sensors/backend.h"

/* Rates for values other than energy: the members of a kj_source. */
#define KJ_CLOCK_RATE .interval_ns = 2 * KJ_TICK, .slowest_ns = 32 * KJ_TICK
#define KJ_STATE_RATE .interval_ns = 32 * KJ_TICK, .slowest_ns = 256 * KJ_TICK
#define KJ_SETTING_RATE .interval_ns = 128 * KJ_TICK, .slowest_ns = 1024 * KJ_TICK

/* A series that tells of the same hardware as `device`, named DEVICE-SUFFIX. */
struct kj_sensor_info kj_series_of(const struct kj_sensor_info *device, const char *suffix,
                                   enum kj_quantity quantity, double scale);

/* The first sensor of energy with this scope that can be read, or NULL. */
const struct kj_sensor_info *kj_readable_sensor(const struct kj_sensors *sensors,
                                                enum kj_scope scope);

/* How long to wait for a sensor that is a last resort: not at all where there is a better one. */
int64_t kj_last_resort_settle_ns(const struct kj_sensors *sensors, int64_t settle_ns);

void kj_constant_add(struct kj_sensors *sensors, struct kj_sensor_info info, int64_t raw);
