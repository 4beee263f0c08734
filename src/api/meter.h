/* A measurement is rounds of work between rests. A rest lets the readings catch up and then reads
 * idle power. So all of a round's energy lies between two rests, however the sensor delays and
 * smooths it, and only the idle time in between must be taken off. */
#pragma once

#include "analysis/counting.h"
#include "api/channel.h"
#include "api/markers.h"
#include "kerjoule.h"
#include "os/os.h"
#include "record/writer.h"
#include "sensors/sensors.h"

#include <stdio.h>

enum { KJ_MOST_ROUNDS = 256, KJ_CALM_PERIODS = 4 };

/* What a sensor showed in the calm part of a rest. */
struct kj_rest {
    struct kj_mark from, to;
    double idle_w, doubt_w;
};

struct kj_round {
    double joules, above_idle_j, doubt_j;
};

struct kj_probe {
    struct kj_channel channel;
    struct kj_rest rest; /* the latest */
    struct kj_round rounds[KJ_MOST_ROUNDS];
    bool ever_counted, ever_idle;
};

struct kj_meter {
    uint32_t process;
    struct kj_sensors *sensors;
    bool chosen; /* the caller named the sensors */
    double settle_s, calm_s, period_s;
    bool waited_in_vain; /* for a sensor to change */
    int64_t origin_ns;

    /* One of each for every sensor of energy. */
    struct kj_probe *probes;
    struct kj_sensor_use *uses;
    struct kj_sensor_energy *energies;
    size_t count;

    bool measuring, in_window, ever_repeated;
    double began_s; /* the present round */
    size_t round_count;
    double rounds_s;
    char warning[2048];

    pthread_mutex_t lock; /* for the channels and the writer */
    char *path;
    FILE *file;
    int write_failure;
    struct kj_outlet outlet;
    struct kj_run_record run;
    int64_t flushed_ns;
    struct kj_writer writer;
};

/* What kj_last_error returns. */
extern _Thread_local struct kj_error kj_thread_error;

/* Sets that error and is -1. */
#define KJ_REFUSE(...) (kj_set_error(&kj_thread_error, __VA_ARGS__), -1)

static inline double kj_meter_time_s(const struct kj_meter *meter, int64_t time_ns)
{
    return (double)(time_ns - meter->origin_ns) / 1e9;
}

static inline double kj_meter_now_s(const struct kj_meter *meter)
{
    return kj_meter_time_s(meter, kj_now_ns());
}

/* saving.c */
bool kj_saving_open(struct kj_meter *meter, const char *path);
void kj_saving_start(struct kj_meter *meter);
/* With the lock held. */
void kj_saving_put(struct kj_meter *meter, enum kj_record_type type, const void *record);
/* Waits for the last readings. */
void kj_saving_end(struct kj_meter *meter);
bool kj_saving_close(struct kj_meter *meter);

/* rounds.c */
/* Suits the rests to the counted sensors. */
void kj_plan_rests(struct kj_meter *meter);
void kj_rounds_forget(struct kj_meter *meter);
/* Forgets earlier rounds, and rests. */
void kj_rounds_prepare(struct kj_meter *meter);
void kj_round_begin(struct kj_meter *meter, const char *name);
/* Rests too. */
void kj_round_end(struct kj_meter *meter);

/* summary.c */
/* The mean of the rounds, divided by the calls in each. */
bool kj_summarise(struct kj_meter *meter, int64_t calls, struct kj_measurement *result);
void kj_add_warning(struct kj_meter *meter, const char *format, ...) KJ_PRINTF(2);
/* Notes which accelerators the last summary counted, for the recording. */
void kj_keep_verdicts(struct kj_meter *meter);
