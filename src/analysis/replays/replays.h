/* What the replays of `bench` measured, and how that corrects the program's own figures. */
#pragma once

#include "analysis/replays/bursts.h"

/* One kernel at one size, on some compute units, at one clock. */
struct kj_replay_row {
    const struct kj_kind *kind;
    char *name;      /* demangled */
    uint32_t device; /* its row */
    uint32_t size;   /* the row of the program's launches of that size, or KJ_NONE */
    uint32_t units;  /* 0 unless they were varied */
    double held_hz;

    int64_t repeats;
    double duration_s;   /* of the whole replay */
    double launch_s;     /* of one repeat */
    double rewind_share; /* of the bursts' busy time */
    struct kj_burst_power power;
    double clock_hz;
    bool least_energy; /* per launch, among the clocks that were held */

    /* The program's own launches of that size. */
    double own_s; /* in all */
    double own_launch_s, own_shortest_s, own_longest_s;
    double own_clock_hz;
};

/* A straight line through one kernel's power on several numbers of compute units. */
struct kj_unit_sweep {
    uint32_t first; /* a replay of it */
    uint32_t fewest_units, most_units;
    double idle_w;
    double fixed_w, fixed_margin_w; /* above idle, with the 95 % margin */
    double unit_w, unit_margin_w;
    double scaling; /* work per unit and second, on the most units against the fewest */
};

struct kj_replays {
    struct kj_replay_row *rows;
    size_t count;
    struct kj_unit_sweep *sweeps;
    size_t sweep_count;
};

/* After the fits and the count of launches. Sets `replays`, corrects the fits, and marks the
 * kernels that are `replayed`. */
void kj_measure_replays(struct kj_result *result, const struct kj_analysis_options *options);
void kj_replays_free(struct kj_replays *replays);

/* Its steps. */
void kj_correct_fits(struct kj_result *result);
void kj_compare_settings(struct kj_replays *replays, const struct kj_result *result);

static inline struct kj_energy kj_replay_launch_energy(const struct kj_replay_row *row)
{
    return (struct kj_energy){row->power.watts * row->launch_s, row->power.low_w * row->launch_s,
                              row->power.high_w * row->launch_s};
}

/* The longer side of the interval. */
double kj_margin_w(const struct kj_burst_power *power);
