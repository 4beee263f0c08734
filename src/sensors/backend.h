/* What a back end implements, and what it may call. It adds sensors, which describe series, and
 * sources, which read them. It passes on raw values: wraps and sums are the analysis's job. */
#pragma once

#include "os/memory.h"
#include "os/os.h"
#include "sensors/sensors.h"

struct kj_backend {
    /* Opens all that it will need. It fails only when something that the user named is wrong; a
     * sensor that cannot be read is added with its problem. options->sysroot is "" for this
     * machine, and never NULL. */
    bool (*discover)(struct kj_sensors *sensors, const struct kj_sensor_options *options,
                     struct kj_error *error);
};

/* The fastest that polled sensors are read. It shares no beat with timers or frame rates. */
#define KJ_TICK (97 * KJ_MILLISECOND / 10)

struct kj_source {
    /* `fresh` is set at a start, a stop and kj_sampler_read_now: pass on the newest values that
     * can be had before returning. NULL for a source that only has something to close. */
    void (*read)(struct kj_sensors *sensors, void *state, bool fresh);
    void (*close)(void *state); /* also releases the state; may be NULL */
    void *state;
    /* With 0, read is called again at once, and should wait up to 50 ms for data to be pushed. */
    int64_t interval_ns;
    /* The interval may grow to this where reading costs too much CPU; 0 keeps it fixed. */
    int64_t slowest_ns;
    int64_t settle_ns; /* until readings show all of a change in power */
    /* Reads that can block name a thread, which all sources that give the same name share. */
    char thread[32];
};

/* Fills in info->id and makes the name unique. The id is 0 if the user left the sensor out; the
 * calls below ignore that id. Also allowed while sampling. */
uint32_t kj_sensor_add(struct kj_sensors *sensors, struct kj_sensor_info *info);
/* Replaces the description of info->id. */
void kj_sensor_update(struct kj_sensors *sensors, const struct kj_sensor_info *info);
/* NULL if there is none. Earlier back ends' sensors can be found too. */
const struct kj_sensor_info *kj_sensor_named(const struct kj_sensors *sensors, const char *name);

/* Takes over the state, whatever happens. Sources are closed last first. Only in discover. */
void kj_source_add(struct kj_sensors *sensors, const struct kj_source *source);
/* Zeroed, or NULL, in which case kj_sensors_open fails. Lives until all sources are closed. */
void *kj_sensors_allocate(struct kj_sensors *sensors, size_t size);
/* An id for kj_sensor_info.clock and KJ_RECORD_CLOCK that no other back end has. */
uint32_t kj_clock_add(struct kj_sensors *sensors);
/* Kept, and sent at every start. */
void kj_fact_add(struct kj_sensors *sensors, const char *key, const char *value);

/* Any thread may call these. While the sampler is stopped they do nothing. */
void kj_emit(struct kj_sensors *sensors, enum kj_record_type type, const void *record);
void kj_emit_reading(struct kj_sensors *sensors, uint32_t id, int64_t time_ns, int64_t raw);
void kj_emit_failure(struct kj_sensors *sensors, uint32_t id, int64_t time_ns);

/* Reports a stretch in which a sensor has no meaning. Call it at every read, with the cause as a
 * lasting clause, or NULL while the sensor is sound. */
struct kj_outage {
    const char *cause;
    int64_t since_ns;
};
void kj_outage_track(struct kj_sensors *sensors, uint32_t id, struct kj_outage *outage,
                     const char *cause, bool fresh);
