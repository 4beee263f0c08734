/* Explains one sensor's readings by what ran, and so gives each column of launches its energy. */
#pragma once

#include "record/recording.h"

#include <math.h>

enum { KJ_MOST_HOST_LOADS = 4 };

/* What a sensor does to the true power. NAN for whatever must be learned from the readings. */
struct kj_response {
    double delay_s, lag_s, window_s;
    double converter_hz; /* the rate of its snapshots; 0 if it has no such clock */
    double snapshot_s;
    double converter_range_hz; /* how far from converter_hz the rate may lie */
    double limit_w; /* the highest of the boards that have this sensor, for a problem without one */
    /* The watts per unit of each covariate, as a fit found them. It reads them from the covariates.
     */
    size_t host_count;
    double host_w[KJ_MOST_HOST_LOADS], host_sd_w[KJ_MOST_HOST_LOADS];
};

#define KJ_UNKNOWN_RESPONSE ((struct kj_response){NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0, {0}, {0}})

/* By how much readings trail the power, apart from the lag. */
static inline double kj_dead_time_s(const struct kj_response *response)
{
    return fmax(0, response->delay_s) + fmax(0, response->window_s) / 2;
}

/* A sound reading. Steps of a counter and interval means cover span_s before time_s. */
struct kj_power_reading {
    double time_s, watts;
    double span_s; /* 0 for point readings and moving averages */
};

struct kj_time_range {
    double from_s, to_s;
};

/* Launches taken to draw one power. Columns of a family are one kernel at different sizes. */
struct kj_fit_column {
    uint32_t family;
    enum kj_activity activity;
};

/* Something other than kernels that draws a non-negative multiple of itself, such as CPU load.
 * Each step's value holds from the step before it up to its own time. */
struct kj_covariate {
    const struct kj_reading *steps;
    size_t step_count;
    double known_w, known_sd_w; /* watts per unit from a calibration; NAN to learn them */
};

struct kj_fit_problem {
    const struct kj_power_reading *readings; /* by time; may reach outside the window */
    size_t reading_count;
    const struct kj_launch *launches; /* by start; may reach outside the window */
    size_t launch_count;
    const uint32_t *column_of_kind; /* KJ_NONE for launches that this sensor does not see */
    const struct kj_fit_column *columns;
    size_t column_count;
    const struct kj_covariate *covariates;
    size_t covariate_count;

    /* Energy is reported for the parts of launches inside the window and outside the gaps. */
    struct kj_time_range window;
    const struct kj_time_range *gaps; /* by time, disjoint */
    size_t gap_count;
    double total_j; /* what the sensor measured over that same time */

    struct kj_time_range context; /* while a context was open on the device; NAN if unknown */
    struct kj_response response;
    double limit_w; /* sustained power cannot pass this; NAN if unknown */

    void (*progress)(void *context, double done); /* may be NULL; done runs from 0 to 1 */
    void *progress_context;
};

struct kj_column_fit {
    double power_w;  /* the draw while it runs, idle included and covariates left out */
    double energy_j; /* kernels that overlap divide their joint energy */
    double above_idle_j;
    bool resolved; /* its launches are long enough for the sensor to show them directly */
};

struct kj_fit {
    struct kj_column_fit *columns;
    /* Equally likely values of every column's energy_j, draw after draw. The interval of any sum
     * of columns is the quantiles of that sum, so it keeps their correlations. */
    double *draws;
    size_t draw_count;
    /* Per family: KJ_NONE, or the lowest family of the group it cannot be separated from. */
    uint32_t *group_of_family;

    double idle_w;   /* between kernels */
    bool idle_known; /* if not, as where the device never rests, idle_w and above_idle_j are NAN */
    struct kj_covariate_fit {
        double watts, sd_w; /* per unit */
        double energy_j;
        bool separable; /* false if it moves together with the kernels */
    } * covariates;
    struct kj_response response; /* as used */
    double *predicted_w;         /* per reading */
    double residual_w;           /* root mean square */

    /* Stretches whose readings the kernels do not explain. */
    struct kj_unexplained {
        struct kj_time_range when;
        double excess_w;
    } * unexplained;
    size_t unexplained_count;
};

/* The same problem always gives the same fit. Fails, with the cause as a clause, only where the
 * readings say nothing at all about the launches. */
bool kj_fit_power(const struct kj_fit_problem *problem, struct kj_fit *fit, struct kj_error *error);
void kj_fit_free(struct kj_fit *fit);
