/* For a sensor that no kernels explain, such as a CPU's, the regions themselves are fitted: each
 * set of regions that were open together is taken to draw one power. */
#pragma once

#include "analysis/result.h"

struct kj_region_fits;

/* Needs the rows' names and the regions' ends. Nothing is fitted until it is asked for. */
struct kj_region_fits *kj_region_fits_new(const struct kj_result *result);
void kj_region_fits_free(struct kj_region_fits *fits);

/* Unknown where the row always runs in step with something else, or there is too much to fit. */
struct kj_energy kj_fitted_region_energy(struct kj_region_fits *fits, uint32_t sensor,
                                         uint32_t row);
