/* The CPU's load, as further columns of the fit of a sensor that the host shares. */
#pragma once

#include "analysis/diagnosis/signal.h"
#include "analysis/result.h"

/* Where the CPU's clock was recorded, a unit is full load at its maximum. Where that clock varied,
 * the load is divided between two covariates: for the run's highest clock, and for its lowest. */
struct kj_host_load {
    struct kj_covariate *covariates;
    size_t count;
};

/* NULL where the sensor does not cover the CPU, its kernels are the CPU's load, or no load that
 * varies was recorded. */
struct kj_host_load *kj_host_load_for(const struct kj_result *result, uint32_t sensor);
void kj_host_load_free(struct kj_host_load *load);

/* Of a machine's CPU or GPU; NULL if none was recorded. */
const struct kj_series *kj_load_series(const struct kj_result *result, uint32_t node,
                                       enum kj_scope scope);

/* Of several clusters, the highest at each moment. Release its steps with free. */
struct kj_signal kj_highest_signal(const struct kj_result *result, uint32_t node,
                                   enum kj_scope scope, enum kj_quantity quantity);
