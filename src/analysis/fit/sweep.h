/* Passes step signals through a sensor's response, reading after reading. */
#pragma once

#include "analysis/fit/model.h"

struct kj_sweep;

/* Yields, per reading, what one watt in each slot adds to it. */
struct kj_sweep *kj_sweep_slots(const struct kj_model *model,
                                const struct kj_explanation *explanation);
void kj_sweep_next(struct kj_sweep *sweep, double *row);
void kj_sweep_free(struct kj_sweep *sweep);

/* Both write one value per reading. */
void kj_sweep_kernels(const struct kj_model *model, const struct kj_explanation *explanation,
                      double *watts);
void kj_sweep_track(const struct kj_model *model, const struct kj_explanation *explanation,
                    size_t track, double *values);

/* How long before its time stamp the middle of what a reading saw lies. */
double kj_reading_age_s(const struct kj_model *model, const struct kj_explanation *explanation,
                        size_t reading);
