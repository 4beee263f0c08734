/* The CPU's load, as further columns of the fit of a sensor that the host shares. */
#pragma once

#include "analysis/result.h"

struct kj_host_load {
    struct kj_covariate *covariates;
    size_t count;
};

/* NULL where the sensor does not cover the CPU, its kernels are the CPU's load, or no load was
 * recorded. */
struct kj_host_load *kj_host_load_for(const struct kj_result *result, uint32_t sensor);
void kj_host_load_free(struct kj_host_load *load);
