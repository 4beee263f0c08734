/* Follows a converter's phase through a run, while the kernels' powers are still in doubt. */
#pragma once

#include "analysis/fit/noise.h"
#include "analysis/fit/sweep.h"

/* `smooth` explains the readings without snapshots, and gives the shape; `whitener` and
 * `residual_w` are its own. The first mixture holds its powers, and each other one a standard
 * deviation of doubt about them. Returns by how much the snapshots lower the cost. */
double kj_track_converter(const struct kj_model *model, const struct kj_explanation *smooth,
                          const struct kj_whitener *whitener, const double *residual_w,
                          const struct kj_mixtures *mixtures, double hz,
                          struct kj_converter *converter);
