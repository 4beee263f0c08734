/* The sensors' present values, for the commands that show them. */
#pragma once

#include "analysis/counting.h"
#include "report/figures.h"
#include "sensors/sensors.h"

struct kj_live_value {
    struct kj_sensor_info info;
    /* Mean watts for energy, a share for time counters, else the newest reading. May be NAN. */
    double value;
    double interval_s; /* between readings */
    char problem[KJ_SENTENCE_SIZE];
};

struct kj_live_view {
    struct kj_live_value *values;
    struct kj_sensor_use *uses;
    size_t count;
    double total_w;
};

struct kj_live;

/* Opens the sensors and starts reading them. */
struct kj_live *kj_live_start(const struct kj_sensor_options *options, struct kj_error *error);
void kj_live_stop(struct kj_live *live);

/* How long it takes until every sensor that matters has a value. */
int64_t kj_live_warm_up_ns(struct kj_live *live);

/* The values since the last look. The view holds until the next. */
const struct kj_live_view *kj_live_look(struct kj_live *live);

/* With its unit: "312 W", "1980 MHz", "power, heat". */
struct kj_figure kj_live_figure(const struct kj_live_value *value);
/* As a JSON field that names its unit: "power_w", "clock_hz". */
const char *kj_live_field(const struct kj_live_value *value);

#define KJ_NO_SENSOR_ADVICE                                                                        \
    "No sensor of energy was found. Virtual machines and containers often hide them; on a real "   \
    "Linux one try `sudo modprobe intel_rapl_msr`. A meter can be attached with --meter. "         \
    "`kerjoule run` still reports times and launches."
