/* A problem prepared for fitting, and one explanation of it. */
#pragma once

#include "analysis/fit/timeline.h"

/* Idle power differs outside the context, and may differ outside the work. */
enum { KJ_OUTSIDE_CONTEXT, KJ_BEFORE_WORK, KJ_AFTER_WORK, KJ_FIRST_COVARIATE };

struct kj_model {
    const struct kj_fit_problem *problem;
    size_t count;    /* of readings */
    double *times;   /* when each was taken, by the sensor's own clock where it has one */
    double *late_s;  /* how far behind that clock it was stamped */
    double period_s; /* between readings, typically */
    double low_w, peak_w;

    struct kj_timeline timeline;
    struct kj_exposure *exposures; /* per column */
    bool overlaps;

    /* Each slot has a power of its own. Where columns are too many, the least busy share slots. */
    uint32_t *slot_of_column, *column_of_slot;
    size_t slot_count;

    struct kj_track *tracks;
    size_t track_count;
};

/* What the readings depend on other than linearly. Additivity is 0 where overlapping kernels draw
 * the mean of their powers above idle, and 1 where they draw the sum. */
enum kj_shape { KJ_DELAY, KJ_LAG, KJ_WINDOW, KJ_ADDITIVITY, KJ_SHAPE_COUNT };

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
    double noise[KJ_NOISE_PART_COUNT];             /* logarithms */
    struct kj_belief kernel_prior;                 /* of a power above idle */
    double *watts;                                 /* per slot above idle, idle, then per track */
    double cost;                                   /* -2 log evidence */
};

void kj_model_init(struct kj_model *model, const struct kj_fit_problem *problem, size_t most_slots);
void kj_model_free(struct kj_model *model);

static inline size_t kj_idle_index(const struct kj_model *model)
{
    return model->slot_count;
}

static inline size_t kj_track_index(const struct kj_model *model, size_t track)
{
    return model->slot_count + 1 + track;
}

static inline size_t kj_linear_count(const struct kj_model *model)
{
    return kj_track_index(model, model->track_count);
}
