/* The regions that a program marked, one row for each name. */
#pragma once

#include "analysis/result.h"

/* One kernel's launches from within a region. */
struct kj_region_kernel {
    uint32_t kernel;
    struct kj_tally tally;
};

struct kj_region_row {
    const char *name;
    /* Its launches are the region's instances. An instance lasts until its kernels have ended, and
     * time in which several are under way counts once. */
    struct kj_tally tally;
    enum kj_basis basis; /* KJ_SHARED where the sensor cannot tell it from what ran around it */
    struct kj_work work; /* done within tally.known_s; 0 where none was declared */
    uint32_t device;     /* KJ_NONE unless all its kernels ran on one */

    struct kj_tally launched; /* the sum of its kernels */
    bool has_estimates;       /* some of those are estimated, and so no part of its own energy */
    struct kj_region_kernel *kernels; /* heaviest first */
    size_t kernel_count;
    bool
        queued; /* others' kernels fill much of its time, so only its own tell what its work cost */
};

struct kj_regions {
    struct kj_region_row *rows; /* by energy and then by time */
    size_t count;
    uint32_t *row_of_name;   /* per name in the recording; KJ_NONE if none is in the selection */
    double *ends_s;          /* per region of the recording, when it and its kernels had ended */
    struct kj_ranges pauses; /* in which `bench` held the program up; they are no region's time */
};

/* Sets result->regions, which has no rows where the program marked none. */
void kj_tally_regions(struct kj_result *result);
/* The time between, less what `bench` spent on replays. */
double kj_running_s(const struct kj_result *result, double from_s, double to_s);
void kj_regions_free(struct kj_regions *regions);

/* The share of a stretch of the program that lies in the window and outside its gaps. */
double kj_known_share(const struct kj_result *result, double from_s, double to_s);
