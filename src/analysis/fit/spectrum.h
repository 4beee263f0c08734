/* Looks for a converter's rate: it shows as a line in the spectrum of the power times the
 * residuals, once these are spread back in time through the lag. */
#pragma once

#include "analysis/fit/noise.h"
#include "analysis/fit/sweep.h"

struct kj_line {
    double hz;
    double strength; /* in standard deviations of the spectrum around it */
};

/* The strongest lines between two rates, strongest first. Returns how many. */
size_t kj_find_lines(const struct kj_model *model, const struct kj_explanation *explanation,
                     const double *surprises, const struct kj_mixtures *mixtures, double low_hz,
                     double high_hz, struct kj_line *lines, size_t most);
