/* Rebuilds a load from its coarse and noisy steps. */
#pragma once

#include "analysis/fit/edges.h"

struct kj_track kj_track_of_covariate(const struct kj_covariate *covariate,
                                      const struct kj_edges *launches);
