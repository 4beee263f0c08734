/* The CPU's load, as further columns of the fit of a sensor that the host shares. */
#pragma once

#include "analysis/diagnosis/signal.h"
#include "analysis/result.h"

/* The first covariate is the load at the run's highest clock. Where the clock varied, the second is
 * the load at its lowest, and load at a clock between them is divided between the two. */
struct kj_host_load {
    struct kj_covariate *covariates;
    size_t count;
};

/* NULL where the sensor does not cover the CPU, its kernels are the CPU's load, or no load was
 * recorded. */
struct kj_host_load *kj_host_load_for(const struct kj_result *result, uint32_t sensor);
void kj_host_load_free(struct kj_host_load *load);

/* Of a machine's CPU or GPU; NULL if none was recorded. */
const struct kj_series *kj_load_series(const struct kj_result *result, uint32_t node,
                                       enum kj_scope scope);

/* Of several clusters, the fastest at each moment. Release its steps with free. */
struct kj_signal kj_highest_clock(const struct kj_result *result, uint32_t node,
                                  enum kj_scope scope);
