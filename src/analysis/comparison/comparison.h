/* Several sides, each one or more runs, set against the first. docs/compare.md gives the rules. */
#pragma once

#include "analysis/efficiency.h"

enum kj_row_type { KJ_ROW_TOTAL, KJ_ROW_REGION, KJ_ROW_KERNEL, KJ_ROW_TYPES };

/* What a row's time and energy are divided by. */
enum kj_unit { KJ_PER_ITEM, KJ_PER_GFLOP, KJ_PER_GB, KJ_PER_INSTANCE, KJ_PER_RUN, KJ_UNITS };

enum kj_difference { KJ_INCOMPARABLE, KJ_UNCLEAR, KJ_LESS, KJ_MORE };

struct kj_ratio {
    struct kj_estimate estimate;
    enum kj_difference difference;
};

/* One row in one run. */
struct kj_sample {
    double time_s;
    struct kj_energy energy;
    double amounts[KJ_UNITS]; /* done in that time; 0 where not declared */
    double reach;             /* relative, from how its instances vary; NAN if there is only one */
    struct kj_tally launched; /* by a region */
    bool queued, launched_estimated;
    double launch_size; /* a kernel's mean; 0 if unknown */
    bool estimated;
};

/* One row on one side. Figures are per unit, and NAN where the side lacks the row. */
struct kj_cell {
    struct kj_sample *samples;
    size_t sample_count;
    double instances, whole_j; /* of a mean run */
    struct kj_estimate time_s, energy_j, gflops_per_w;
    bool estimated;
    struct kj_ratio time, energy; /* to the first side */
    bool regressed;
};

struct kj_compared_row {
    enum kj_row_type type;
    char *symbol, *name;
    enum kj_unit unit;
    bool decisive;         /* it can fail a comparison */
    struct kj_cell *cells; /* one for each side */
};

struct kj_side {
    char *label;
    size_t run_count;
    char *coverage, *kernel_coverage; /* what its sensors take in, in words; NULL without any */
    char *hardware;                   /* which sensors those are */
    double gain_error;
    bool repeated; /* by kj_measure, so its total says nothing */
    unsigned warned;
};

struct kj_comparison {
    struct kj_side *sides;
    size_t side_count;
    struct kj_compared_row *rows; /* by type, and then heaviest first */
    size_t row_count;
    struct kj_row_entry *table;
    char **warnings;
    size_t warning_count;
    double tolerance; /* NAN unless regressions are looked for */
    bool regressed;
};

struct kj_comparison kj_comparison_new(const char *const *labels, size_t side_count);
void kj_comparison_free(struct kj_comparison *comparison);

/* Keeps what it needs, so the result can be freed. */
void kj_comparison_add(struct kj_comparison *comparison, size_t side,
                       const struct kj_result *result);

/* Follows the last run. */
void kj_compare(struct kj_comparison *comparison);

/* Marks the decisive rows whose energy surely rose by more than a share of it. With patterns, the
 * regions that they name decide alone. Fails if a side has no such row to judge. */
bool kj_find_regressions(struct kj_comparison *comparison, double tolerance,
                         const char *const *patterns, size_t pattern_count, struct kj_error *error);

/* The run-to-run spread that is assumed of a side with one run. */
#define KJ_ASSUMED_SPREAD 0.02
