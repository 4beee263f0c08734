/* What the analysis found: the one structure that every report is written from. It points into
 * its recording. Values are SI, and what is unknown is NAN. */
#pragma once

#include "analysis/counting.h"
#include "analysis/ledger.h"

#include <math.h>

/* With its 95 % interval. */
struct kj_energy {
    double joules, low_j, high_j;
};

#define KJ_UNKNOWN_ENERGY ((struct kj_energy){NAN, NAN, NAN})

enum kj_basis { KJ_NO_BASIS, KJ_MEASURED, KJ_FITTED, KJ_SHARED, KJ_ESTIMATED };

/* What some launches add up to. */
struct kj_tally {
    int64_t launches;
    double time_s;
    double known_s; /* the part of time_s that the energy covers: less where a sensor was out */
    struct kj_energy energy;
    double above_idle_j;
};

/* A kernel's launches of about one size: one column of the fit. */
struct kj_size_row {
    uint32_t kernel;
    int64_t smallest, largest;
    struct kj_tally tally;
};

/* One symbol on one device. */
struct kj_kernel_row {
    const char *symbol;
    char *name;       /* demangled */
    char *short_name; /* what tells it from the others, for tight spaces */
    uint32_t device;
    enum kj_activity activity;
    struct kj_tally tally;
    enum kj_basis basis;
    bool replayed;  /* its energy comes from the bursts of `bench` */
    uint32_t group; /* KJ_NONE unless it is shared */
    uint32_t first_size, size_count;
    struct kj_work work; /* within tally.known_s; 0 unless it was declared */
};

/* Kernels that the readings cannot separate. */
struct kj_group_row {
    uint32_t *kernels; /* in the order of the ranking */
    size_t kernel_count;
    struct kj_tally tally;
};

struct kj_device_row {
    char *name; /* unique */
    const struct kj_device_info *info;
    bool used;
    bool ambiguous; /* several sensors might be its own */
    double opened_s, closed_s;
    uint32_t *sensors; /* those whose sum is its draw */
    size_t sensor_count;
};

/* One for each series of the recording, in its order. */
struct kj_sensor_row {
    const struct kj_series *series;
    struct kj_ledger ledger; /* empty unless it measures energy */
    char *problem;           /* NULL, or why it gives no energy */
    struct kj_response response;
    struct kj_time_range window; /* the result's, or the part of it for which its ranks ran */
    double late_s;               /* by how much its readings trail the power */
    struct kj_ranges unknown;    /* the parts of the window that it missed */
    double energy_j, duration_s; /* over the rest of the window */

    /* For a sensor that kernels were fitted on; otherwise `fitted` is false. */
    bool fitted;
    struct kj_fit fit;
    struct kj_power_reading *readings;
    size_t reading_count;
    uint32_t *column_of_size; /* per size row, its column in the fit or KJ_NONE */
    size_t column_count;
    struct kj_host_load *host_load; /* the fit's covariates; NULL without any */
    double accounted_j;             /* its energy over the time that the total covers */
    double idle_s;                  /* how much of that time none of its kernels ran */
};

struct kj_result {
    const struct kj_recording *recording;
    struct kj_time_range window;    /* the time reported on */
    struct kj_time_range selection; /* launches that reach into this are counted */
    struct kj_ranges gaps;          /* the parts of the window that the total leaves out */
    double energy_j, duration_s, outside_j;
    bool partial; /* the program or its recording was cut short */

    struct kj_sensor_row *sensors;
    struct kj_sensor_use *uses; /* beside each sensor, whether it is counted */
    size_t sensor_count;
    struct kj_device_row *devices;
    size_t device_count;
    struct kj_kernel_row *kernels;
    size_t kernel_count;
    struct kj_size_row *sizes;
    size_t size_count;
    struct kj_group_row *groups;
    size_t group_count;
    uint32_t *ranking;          /* the kernels, by energy and then by time */
    uint32_t *size_of_kind;     /* per kind of the recording; KJ_NONE if none is in the selection */
    uint32_t *device_of;        /* per device of the recording, its row */
    struct kj_work work;        /* declared within duration_s */
    struct kj_cluster *cluster; /* NULL unless recordings were merged */
    struct kj_regions *regions;
    struct kj_replays *replays;
    struct kj_estimates *estimates; /* NULL unless a model stands in for a sensor */
    struct kj_split *splits;
    size_t split_count;
    struct kj_diagnosis *diagnosis;
    char **warnings;
    size_t warning_count;
};

struct kj_analysis_options {
    double skip_s, duration_s; /* NAN for the whole run */
    const char *const *flops;  /* each KERNEL=N */
    size_t flops_count;
    const struct kj_power_model *model; /* for devices without a sensor; may be NULL */
    /* What is known of a sensor's response; may be NULL. */
    struct kj_response (*response_of)(void *context, const struct kj_sensor_info *sensor);
    void (*progress)(void *context, double done); /* may be NULL */
    void *context;
};

/* Aligns the recording's clocks in place. Fails only if the options select nothing; free the result
 * either way. */
bool kj_analyse(struct kj_recording *recording, const struct kj_analysis_options *options,
                struct kj_result *result, struct kj_error *error);
void kj_result_free(struct kj_result *result);

void kj_warn(struct kj_result *result, const char *format, ...) KJ_PRINTF(2);

/* NULL for KJ_NO_BASIS. */
const char *kj_basis_name(enum kj_basis basis);

/* A part of one size row's energy. */
struct kj_portion {
    uint32_t size;
    double share;
};

/* The energy of any sum of portions, with an interval that keeps their correlations. */
struct kj_energy kj_energy_of(const struct kj_result *result, const struct kj_portion *portions,
                              size_t count);

/* Sums the kernels' tallies, with the interval of the sum. */
struct kj_tally kj_tally_of(const struct kj_result *result, const uint32_t *kernels, size_t count);

/* For sorting: by energy, and then by time. */
int kj_heavier_first(const struct kj_tally *a, const struct kj_tally *b);

/* Whether a series, such as a clock or a temperature, is about the device. */
bool kj_describes_device(const struct kj_result *result, const struct kj_sensor_info *series,
                         uint32_t device);

static inline bool kj_is_selected(const struct kj_result *result, const struct kj_launch *launch)
{
    return launch->end_s >= result->selection.from_s && launch->start_s < result->selection.to_s;
}

static inline double kj_selected_time_s(const struct kj_result *result,
                                        const struct kj_launch *launch)
{
    return fmin(launch->end_s, result->selection.to_s) -
           fmax(launch->start_s, result->selection.from_s);
}
