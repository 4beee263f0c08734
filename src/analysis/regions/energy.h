/* The counted sensors' energy over any stretches of time: from the readings where those resolve
 * them, and otherwise from a fit. */
#pragma once

#include "analysis/regions/launches.h"

struct kj_stretch_energy {
    struct kj_energy energy;
    double above_idle_j;
    enum kj_basis basis;
    double running_s;     /* the time of all kernels in it */
    double unexplained_j; /* by how much the readings rule out what the fit expects there */
};

struct kj_assessor;

struct kj_assessor *kj_assessor_new(const struct kj_result *result,
                                    const struct kj_launch_index *index);
void kj_assessor_free(struct kj_assessor *assessor);

/* The ranges are a row's time within the window and outside its gaps. */
struct kj_stretch_energy kj_assess(struct kj_assessor *assessor, uint32_t row,
                                   const struct kj_ranges *ranges);
