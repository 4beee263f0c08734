/* Step signals, as their edges in order of time. */
#pragma once

#include "analysis/fit/fit.h"

/* No sensor remembers longer than this. */
#define KJ_MEMORY_S 30.0

struct kj_edges {
    double *times;
    uint32_t *codes; /* twice the column, plus one for an end */
    size_t count;
};

/* A single signal: edge i changes it by changes[i]. */
struct kj_track {
    struct kj_edges edges;
    double *changes;
    double following, following_sd; /* added while any launch runs */
    double stacking; /* the share of that which each further launch at the same time adds */
    /* Nothing tells it from the kernels. It is then fitted to stack as they do, or the rough model
     * of overlaps would seem to tell. */
    bool mimics_kernels;
    double peak;
};

/* How long a column ran inside the window and outside the gaps. */
struct kj_exposure {
    double busy_s;
    double shared_s; /* the same, with each moment divided among the launches that overlap */
};

/* The launches that the sensor sees, as far as they can touch the readings or the window. */
struct kj_edges kj_edges_of_launches(const struct kj_fit_problem *problem);
void kj_edges_free(struct kj_edges *edges);
struct kj_exposure *kj_edges_exposures(const struct kj_edges *edges,
                                       const struct kj_fit_problem *problem);

/* With room for so many changes, which must come in order. */
struct kj_track kj_track_reserve(size_t count);
void kj_track_change(struct kj_track *track, double time_s, double change);
/* Over the window outside the gaps, and without the following part. */
double kj_track_integral(const struct kj_track *track, const struct kj_fit_problem *problem);
void kj_track_free(struct kj_track *track);

/* The seconds of a range that lie inside the window and outside the gaps. */
double kj_counted_s(const struct kj_fit_problem *problem, double from_s, double to_s);
