/* Finds a machine's sensors and reads each at the rate that suits it. */
#pragma once

#include "os/error.h"
#include "record/records.h"

#include <stddef.h>

struct kj_texts {
    const char **items;
    size_t count;
};

struct kj_sensor_options {
    const char *sysroot;     /* a folder holding sys/; NULL for this machine */
    const char *data_folder; /* the installed share/kerjoule; NULL to do without */
    const char *host;        /* this machine's name, to know an agent that runs here; may be NULL */
    struct kj_texts names;   /* only these sensors of energy, or patterns; none for all */
    struct kj_texts boards;  /* board files */
    struct kj_texts remotes; /* commands that start an agent */
    struct kj_texts meters;  /* serial ports or commands that print readings */
};

struct kj_sensors;

bool kj_check_sysroot(const char *sysroot, struct kj_error *error);

/* Opens everything that it will ever need, so the caller may give up root afterwards. Finding no
 * sensor is not a failure, and one that cannot be read is listed with its problem. */
struct kj_sensors *kj_sensors_open(const struct kj_sensor_options *options, struct kj_error *error);
void kj_sensors_close(struct kj_sensors *sensors);

size_t kj_sensors_count(const struct kj_sensors *sensors);
/* Its id is index + 1. While sampling, descriptions can change: take them from the sink then. */
const struct kj_sensor_info *kj_sensors_info(const struct kj_sensors *sensors, size_t index);

/* How long readings must go on before and after some work for them to show idle, and all of it. */
int64_t kj_sensors_settle_ns(const struct kj_sensors *sensors);

/* Describes every sensor to the sink, and then feeds it from threads of its own, one call at a
 * time. Of a run of equal readings that are not of energy, it gets only the first, the last, and
 * one a second: between two equal readings, such a value did not change. It may be started again
 * after a stop. */
bool kj_sampler_start(struct kj_sensors *sensors, struct kj_sink sink, struct kj_error *error);
/* Reads every sensor now, and returns when the sink has the readings. Marking both ends of a run
 * in this way makes the totals of slowly read counters exact. */
void kj_sampler_read_now(struct kj_sensors *sensors);
/* Reads every sensor a last time. */
void kj_sampler_stop(struct kj_sensors *sensors);
