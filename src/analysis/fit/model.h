/* A problem prepared for fitting, and one explanation of it. */
#pragma once

#include "analysis/fit/converter.h"
#include "analysis/fit/edges.h"

/* Idle power differs outside the context, and may differ outside the work. */
enum { KJ_OUTSIDE_CONTEXT, KJ_BEFORE_WORK, KJ_AFTER_WORK, KJ_FIRST_COVARIATE };

/* Power ramps up as a launch starts and tails off as its last work drains. Each is modelled as an
 * impulse at that end, in watts held for end_s. */
struct kj_launch_length {
    double mean_s, end_s;
    double end_share; /* end_s over mean_s */
};

struct kj_model {
    const struct kj_fit_problem *problem;
    size_t count; /* of readings */
    struct kj_power_reading *readings;
    bool on_clock;   /* they are timed by the sensor's own clock, and not by their stamps */
    double *late_s;  /* how far behind that clock each was stamped */
    double period_s; /* between readings, typically */
    double low_w, peak_w;
    bool loaded; /* the readings show sustained work, and so the scale of a kernel's power */
    struct kj_time_range relevant; /* readings outside it say little about the work */

    struct kj_edges edges;
    struct kj_exposure *exposures;    /* per column */
    struct kj_launch_length *lengths; /* per column */
    bool overlaps;
    double rest_s; /* between the first reading and the last, while no launch ran */

    /* Each slot has a power of its own. Where columns are too many, the least busy share slots. */
    uint32_t *slot_of_column, *column_of_slot;
    size_t slot_count;
    size_t shaped_count; /* the first so many also have their two ends fitted */

    struct kj_track *tracks;
    size_t track_count;
};

/* What the readings depend on other than linearly. Creep is the share of a step that arrives only
 * over several readings. Additivity is 0 where overlapping kernels draw the mean of their powers
 * above idle, and 1 where they draw the sum. */
enum kj_shape {
    KJ_DELAY,
    KJ_LAG,
    KJ_WINDOW,
    KJ_CREEP,
    KJ_ADDITIVITY,
    KJ_SNAPSHOT,
    KJ_SMOOTHING,
    KJ_SMOOTHED,
    KJ_SHAPE_COUNT
};

#define KJ_ADDITIVITY_DOUBT 0.5

/* The parts of the noise: see noise.c. */
enum kj_noise_part {
    KJ_WHITE,
    KJ_WHITE_BUSY,
    KJ_JITTER,
    KJ_LATENESS,
    KJ_FAST,
    KJ_FAST_BUSY,
    KJ_FAST_TIME,
    KJ_IDLE_DRIFT,
    KJ_GAIN_DRIFT,
    KJ_NOISE_PART_COUNT
};

struct kj_belief {
    double mean, sd, low, high;
};

struct kj_explanation {
    double shape[KJ_SHAPE_COUNT];
    struct kj_belief shape_priors[KJ_SHAPE_COUNT]; /* an sd of 0 fixes the value */
    struct kj_converter converter;
    double noise[KJ_NOISE_PART_COUNT]; /* logarithms */
    bool noise_known;
    struct kj_belief kernel_prior; /* of a power above idle */
    double common_sd_w;            /* of the mean of that prior */
    double *watts;                 /* slots above idle, their ends, idle, tracks */
    double cost;                   /* -2 log evidence */
};

size_t kj_family_count(const struct kj_fit_problem *problem);

void kj_model_init(struct kj_model *model, const struct kj_fit_problem *problem, size_t most_slots);
void kj_model_time_readings(struct kj_model *model, bool on_clock);
void kj_model_free(struct kj_model *model);

/* From the first launch to the last, as far as there are readings; empty without either. */
struct kj_time_range kj_work_seen(const struct kj_model *model);

struct kj_explanation kj_explanation_copy(const struct kj_model *model,
                                          const struct kj_explanation *explanation);
void kj_explanation_free(struct kj_explanation *explanation);

static inline size_t kj_end_index(const struct kj_model *model, size_t slot, size_t end)
{
    return model->slot_count + 2 * slot + end;
}

static inline size_t kj_idle_index(const struct kj_model *model)
{
    return kj_end_index(model, model->shaped_count, 0);
}

/* The power above idle that some watts give a column while it runs alone. */
double kj_extra_w(const struct kj_model *model, const double *watts, size_t column);

static inline size_t kj_track_index(const struct kj_model *model, size_t track)
{
    return kj_idle_index(model) + 1 + track;
}

static inline size_t kj_linear_count(const struct kj_model *model)
{
    return kj_track_index(model, model->track_count);
}
