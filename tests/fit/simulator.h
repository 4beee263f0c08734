/* Seeded runs whose true energies are known. The true power and its sensor are worked out on a fine
 * grid, with none of the fit's code, and hold effects that the fit has no terms for. */
#pragma once

#include "analysis/fit/fit.h"

struct sim_sensor {
    const char *name;
    double period_s, delay_s, lag_s, window_s;
    bool counter;
    bool polled;                   /* a late reading also has a late value */
    double second_lag_s;           /* in series with the first */
    double slow_share, slow_lag_s; /* a part of each step that creeps in */
    double converter_hz, snapshot_s;
    double late_share;  /* of the readings */
    double noise, step; /* as shares of idle power */
    double bend;        /* gain error per idle power above idle */
    struct kj_response profile;
};

enum sim_order {
    SIM_SHUFFLED,
    SIM_LOOP,
    SIM_GAPS,    /* a loop in which the host pauses at random */
    SIM_SPARSE,  /* single launches, far apart */
    SIM_PHASES,  /* each kind in turn, many times over */
    SIM_STREAMS, /* two shuffled queues that overlap */
    SIM_ORDERS
};

enum sim_host { SIM_NO_HOST, SIM_HOST_APART, SIM_HOST_SPINS };

struct sim_program {
    enum sim_order order;
    unsigned kinds, sizes;           /* a kind is one kernel at one size; no sizes is one */
    double launch_s, work_s, rest_s; /* rest_s of idle come before and after the work */
    double idle_w;                   /* kernels draw up to six times this */
    bool plain;                      /* no ramps, tails or scatter between launches */
    double warming;                  /* share by which all power has risen at the end */
    double cap;                      /* share by which power above idle swings */
    double context_share;            /* of idle power, missing until a context opens */
    double foreign_w;                /* drawn by another process for the middle fifth */
    enum sim_host host;
    bool thread_per_queue; /* or else one thread waits for all queues */
};

/* The watts that one unit of the host's load draws, over idle power. */
#define SIM_HOST_SHARE 2.0

struct sim_run {
    struct kj_fit_problem problem;
    struct kj_launch *launches;
    struct kj_power_reading *readings;
    struct kj_fit_column *columns;
    uint32_t *column_of_kind;
    struct kj_reading *host_steps;
    struct kj_covariate host;
    double *extra_w, *true_j; /* per kind */
};

extern const struct sim_sensor sim_sensors[];
extern const size_t sim_sensor_count;
extern const char *const sim_order_names[SIM_ORDERS];

const struct sim_sensor *sim_sensor_named(const char *name);

void sim_run_make(struct sim_run *run, const struct sim_sensor *sensor,
                  const struct sim_program *program, uint64_t seed);
void sim_run_free(struct sim_run *run);

/* The 95 % interval of the summed energy of some columns. */
struct sim_interval {
    double low_j, high_j;
};
struct sim_interval sim_interval_of(const struct sim_run *run, const struct kj_fit *fit,
                                    size_t first, size_t count);

/* The two halves of sim_run_make. */
struct sim_grid {
    double *watts; /* the mean over each cell */
    size_t count;
    double cell_s;
};

double sim_between(uint64_t *seed, double low, double high);
void sim_play(struct sim_run *run, const struct sim_program *program, uint64_t *seed,
              struct sim_grid *grid);
void sim_sense(struct sim_run *run, const struct sim_sensor *sensor, double idle_w, uint64_t *seed,
               struct sim_grid *grid);
