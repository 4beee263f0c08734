/* A recording in memory: plain arrays, filled from a file or from saved logs. Values are SI, times
 * are seconds, and what is unknown is NAN. Arrays grow with KJ_APPEND and own their texts. */
#pragma once

#include "os/error.h"
#include "record/records.h"

#include <stddef.h>

/* An index that points at nothing. */
#define KJ_NONE UINT32_MAX

struct kj_reading {
    double time_s;
    double value; /* NAN for a read that failed; counters are as read, with their wraps */
};

struct kj_series {
    struct kj_sensor_info info;
    uint32_t clock; /* KJ_NONE once its stamps are on the host's clock */
    struct kj_reading *readings;
    size_t reading_count;
    double from_s, to_s; /* in a merged recording, the life of the ranks that read it; else NAN */
};

struct kj_gap {
    uint32_t series; /* KJ_NONE for all */
    double from_s, to_s;
    char *cause;
};

struct kj_clock_sample {
    double earliest_s, latest_s, value_s;
};

struct kj_clock {
    struct kj_clock_sample *samples;
    size_t sample_count;
};

/* One hook, or the library, in one process. */
struct kj_process {
    uint32_t pid;
    char *source, *program;
    double start_s, end_s; /* end_s is NAN if it never said goodbye */
    uint32_t rank;         /* in a merged recording, an index into its ranks */
};

/* A device as one process saw it; others may list the same hardware. */
struct kj_device {
    struct kj_device_info info;
    uint32_t process; /* KJ_NONE from a log */
    uint32_t clock;   /* KJ_NONE once its launches are on the host's clock */
    double opened_s;
};

struct kj_kind {
    char *symbol;
    uint32_t device;
    enum kj_activity activity;
    int64_t size;
};

/* Where launches and regions come from. */
struct kj_lane {
    uint32_t pid, thread, queue;
};

struct kj_launch {
    double start_s, end_s;
    double issued_s;
    uint32_t kind;
    uint32_t lane; /* KJ_NONE from a log */
};

struct kj_region {
    double begin_s, end_s;
    uint32_t name, lane;
    struct kj_work work;
};

struct kj_burst {
    uint32_t kind, units;
    double start_s, end_s, busy_s, clock_hz;
    int64_t launches;
};

struct kj_loss {
    int64_t launches;
    char *cause;
};

struct kj_fact {
    char *key, *value;
};

/* One of the recordings that a merged one was made of. */
struct kj_rank {
    uint32_t number; /* KJ_NONE if no launcher gave it one */
    uint32_t node;
    double start_s, end_s;
};

struct kj_recording {
    double host_s;         /* time 0 on the host's own clock */
    double wall_s;         /* time 0 as seconds since 1970 */
    double start_s, end_s; /* the program's life; both NAN for logs, end_s NAN if cut short */
    uint32_t exit_status, signal;

    struct kj_series *series;
    size_t series_count;
    struct kj_gap *gaps;
    size_t gap_count;
    struct kj_clock *clocks;
    size_t clock_count;
    struct kj_process *processes;
    size_t process_count;
    struct kj_device *devices;
    size_t device_count;
    struct kj_kind *kinds;
    size_t kind_count;
    struct kj_lane *lanes;
    size_t lane_count;
    struct kj_launch *launches;
    size_t launch_count;
    char **region_names;
    size_t region_name_count;
    struct kj_region *regions;
    size_t region_count;
    struct kj_burst *bursts;
    size_t burst_count;
    struct kj_loss *losses;
    size_t loss_count;
    struct kj_fact *facts;
    size_t fact_count;
    char **notes;
    size_t note_count;
    struct kj_rank *ranks; /* none unless it was merged */
    size_t rank_count;
    char **nodes; /* their names; series are in the order of their nodes */
    size_t node_count;
};

void kj_recording_init(struct kj_recording *recording);
void kj_recording_free(struct kj_recording *recording);

/* The address holds until the next series is added. */
struct kj_series *kj_recording_add_series(struct kj_recording *recording,
                                          const struct kj_sensor_info *info);

/* Takes over an allocated sentence, and drops it if it is there already. */
void kj_recording_add_note(struct kj_recording *recording, char *text);
/* The same for a sentence from a file, of which only so many are kept. */
void kj_recording_copy_note(struct kj_recording *recording, const char *text);

/* NULL if the recording does not say. */
const char *kj_recording_fact(const struct kj_recording *recording, const char *key);

/* Adds to every time on the host's clock. */
void kj_recording_shift(struct kj_recording *recording, double by_s);
