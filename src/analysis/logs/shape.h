/* The course of a load over time, and where two such courses match. An offset is what must be
 * added to the log's times. */
#pragma once

#include "analysis/fit/fit.h"

/* A sensor's own lag is not an offset. */
#define KJ_LONGEST_LAG_S 1.5

/* One series, or without one the recording's launches, which must be in order. */
struct kj_shape {
    const struct kj_recording *recording;
    const struct kj_series *series;
    struct kj_time_range extent;
    double spacing_s; /* between readings; 0 for launches */
};

struct kj_shape kj_shape_of_series(const struct kj_series *series);
struct kj_shape kj_shape_of_launches(const struct kj_recording *recording);

static inline double kj_shape_length(const struct kj_shape *shape)
{
    return shape->extent.to_s - shape->extent.from_s;
}

struct kj_grid {
    double from_s, bin_s;
    size_t count;
};

/* Each bin's mean power, or its share of busy time. With more than one row, the kernels that ran
 * longest get a row each and the others share the last. Release with free. */
double *kj_shape_bins(const struct kj_shape *shape, struct kj_grid grid, size_t rows);

/* The correlation of a log with a reference at every offset that lets them overlap well. */
struct kj_correlation {
    double *values;
    struct kj_grid offsets;
    double overlap_s; /* when one lies inside the other */
};

void kj_correlate(const struct kj_shape *log, const struct kj_shape *reference,
                  struct kj_correlation *correlation);

struct kj_peak {
    double offset_s, value; /* NAN and 0 if the range holds no positive correlation */
};

struct kj_peak kj_highest_peak(const struct kj_correlation *correlation, double from_s,
                               double to_s);

struct kj_close_match {
    double offset_s;
    double misfit; /* the share of the log's variance that the reference leaves unexplained */
    size_t edges;  /* how often the main kernel, or the reference's power, turns on or off */
};

/* The best offset within `reach_s`, given that kernels differ in power and that the log's sensor
 * averages over a time before each stamp. */
struct kj_close_match kj_match_closely(const struct kj_shape *log, const struct kj_shape *reference,
                                       double offset_s, double reach_s);
