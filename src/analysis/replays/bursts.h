/* The power of a kernel that `bench` repeated in bursts. The bursts and the readings around them
 * are cut out as a small recording, which is analysed like any other. */
#pragma once

#include "analysis/result.h"

/* The cause of the gap that keeps each replay out of the program's own figures. */
#define KJ_REPLAY_GAP "kerjoule bench was replaying a kernel"

/* A sensor that takes this long to show a change needs long bursts. */
#define KJ_SLOW_RESPONSE_S 0.2

/* The bursts of one kernel at one setting, in order. Those of a transfer are its rewinds. */
struct kj_burst_run {
    const struct kj_burst *bursts;
    size_t count;
    struct kj_time_range window; /* reaches into the idle time on either side */
};

struct kj_burst_power {
    double watts, low_w, high_w; /* while the kernel runs; NAN without a sensor */
    double idle_w;
    /* Of the device's sensors: */
    double step_s;     /* between two readings */
    double response_s; /* until a change shows in full */
    double limit_w;    /* NAN if none is known */
    bool unproven;     /* one has yet to show how often it is renewed */
};

/* Of the bursts that have the kernel in them. */
struct kj_burst_sums {
    int64_t repeats;
    double span_s, kernel_s, rewind_s;
};

struct kj_burst_sums kj_sum_bursts(const struct kj_recording *recording, struct kj_burst_run run);

/* It holds copies, so the recording may go on growing. */
struct kj_burst_cut {
    struct kj_recording recording;
    double pause_share; /* of the bursts, between their launches */
    double rest_s;      /* after the last */
    double *renewals_s; /* per series, its period or the closest of its changes; else INFINITY */
};

struct kj_burst_cut kj_cut_out_bursts(const struct kj_recording *recording,
                                      struct kj_burst_run run);
/* Frees the cut. Only `response_of` of the options is used. */
struct kj_burst_power kj_measure_cut(struct kj_burst_cut cut,
                                     const struct kj_analysis_options *options);
