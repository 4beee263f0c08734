/* What was recorded about each device beside its energy. */
#pragma once

#include "analysis/diagnosis/signal.h"
#include "analysis/result.h"

/* A device, or without kernels the hardware that a clock or throttle series tells of. */
struct kj_chip_history {
    const char *name;
    uint32_t device;                     /* KJ_NONE without kernels */
    const struct kj_sensor_info *series; /* its clock or throttle series; may be NULL */
    bool is_cpu, integrated;
    uint32_t *sensors; /* those whose sum is its draw */
    size_t sensor_count;

    struct kj_signal signals[KJ_QUANTITIES];     /* as read; empty for energy and power */
    struct kj_signal clock, requested, throttle; /* while it worked */
    double top_hz;     /* its maximum, or else the highest clock that it was given or asked for */
    double interval_s; /* at which its clock was polled */
    bool restless;     /* its clock changed at most readings, so it changed between them too */
};

/* What a built-in GPU shares with the CPU. */
struct kj_package {
    struct kj_signal limit, temperature, throttle, cpu_load;
};

/* With kernels, one for each device row. Release each with kj_chip_free, and the list with free. */
struct kj_chip_history *kj_list_chips(const struct kj_result *result, size_t *count);
void kj_chip_free(struct kj_chip_history *chip);

/* When the chip ran the selected launches, with the briefest pauses bridged. Without kernels, when
 * it was busy or else awake. Release its items with free. */
struct kj_ranges kj_work_of(const struct kj_result *result, const struct kj_chip_history *chip);

struct kj_package kj_package_of(const struct kj_result *result);
void kj_package_free(struct kj_package *package);

/* A sensor's mean power over a stretch of the true power's time; NAN where any is unknown. */
double kj_mean_power_w(const struct kj_sensor_row *sensor, double from_s, double to_s);
