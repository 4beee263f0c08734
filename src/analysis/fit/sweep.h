/* Passes step signals through a sensor's response, reading after reading. */
#pragma once

#include "analysis/fit/model.h"

enum { KJ_MOST_MIXTURES = 5 };

/* Several ways to give each column a power. */
struct kj_mixtures {
    double *watts; /* column after column */
    size_t count;
};

struct kj_sweep;

/* Yields, per reading, what one watt in each slot and at each end adds to it. */
struct kj_sweep *kj_sweep_slots(const struct kj_model *model,
                                const struct kj_explanation *explanation);
/* Yields, per reading, what each mixture adds to it. */
struct kj_sweep *kj_sweep_mixtures(const struct kj_model *model,
                                   const struct kj_explanation *explanation,
                                   const struct kj_mixtures *mixtures);
void kj_sweep_next(struct kj_sweep *sweep, double *row);
void kj_sweep_free(struct kj_sweep *sweep);

/* Both add to one value per reading. */
void kj_sweep_kernels(const struct kj_model *model, const struct kj_explanation *explanation,
                      double *watts);
void kj_sweep_track(const struct kj_model *model, const struct kj_explanation *explanation,
                    const struct kj_track *track, double *values);

/* The stretch of true time that a reading stands for. */
struct kj_time_range kj_reading_range(const struct kj_model *model,
                                      const struct kj_explanation *explanation, size_t reading);
