/* Why the kernels ran at the speed they did. docs/diagnosis.md gives the rules. */
#pragma once

#include "analysis/diagnosis/chips.h"

/* How a device ran for a while. */
struct kj_conditions {
    double clock_hz;        /* the mean while it worked */
    double throttled_share; /* of the time that its driver named a reason; NAN if it names none */
};

/* The durations of launches that have the very same size. */
struct kj_spread {
    int64_t size;
    int64_t launches; /* those after the warm-up; the figures below are theirs */
    double time_s;
    double shortest_s, p10_s, median_s, p90_s, p99_s, longest_s;
    int64_t warm_up_launches;
    double first_s;   /* the very first launch */
    double settled_s; /* when the first launch after the warm-up began */
    double clock_p10_hz, clock_p90_hz;
    double clock_share;        /* of the variance, what the clock explains */
    bool clock_share_is_floor; /* the clock changed faster than it was read */
    double pattern_share;      /* of the variance, what repeats with a loop of the program */
    double overlap_share;      /* of their time, what they shared with other kernels */
};

struct kj_kernel_timing {
    struct kj_conditions conditions; /* over all of its launches */
    const struct kj_spread *spread;  /* of the size that took the most time */
};

enum kj_cause {
    KJ_NO_CAUSE,
    KJ_CAUSE_POWER_CAP,
    KJ_CAUSE_LOWERED_POWER_LIMIT,
    KJ_CAUSE_CPU_BUDGET,
    KJ_CAUSE_HEAT,
    KJ_CAUSE_CURRENT,
    KJ_CAUSE_CLOCK_LIMIT,
    KJ_CAUSE_SHORT_BURSTS,
    KJ_CAUSE_GOVERNOR,
    KJ_CAUSE_REFUSED, /* the hardware granted less than was asked, for a reason it keeps */
    KJ_CAUSE_LOW_CLOCK,
    KJ_CAUSE_CLOCK_JITTER,
    KJ_CAUSE_OTHER_JITTER,
    KJ_CAUSES
};

/* What is known of a chip at one time. */
enum kj_evidence {
    KJ_SEEN_CLOCK_HZ,
    KJ_SEEN_REQUESTED_HZ,
    KJ_SEEN_CLOCK_LIMIT_HZ,
    KJ_SEEN_POWER_W, /* of the package, for a CPU or a GPU built into one */
    KJ_SEEN_POWER_LIMIT_W,
    KJ_SEEN_DEFAULT_LIMIT_W,
    KJ_SEEN_CPU_W,
    KJ_SEEN_CPU_LOAD,
    KJ_SEEN_TEMPERATURE_C,
    KJ_SEEN_DUTY, /* the busy share of the time around it */
    KJ_SEEN_BURST_S,
    KJ_EVIDENCES
};

struct kj_finding {
    enum kj_cause cause;
    uint32_t chip;
    uint32_t kernel; /* whose durations show it; may be KJ_NONE unless it is about jitter */
    bool reported;   /* by the driver, not reasoned from the readings */
    double share;    /* of the chip's working time */
    double seen[KJ_EVIDENCES]; /* means over that time */
};

struct kj_diagnosis {
    struct kj_chip_history *chips;
    size_t chip_count;
    struct kj_spread *spreads;        /* per size row, of its heaviest exact size */
    struct kj_kernel_timing *timings; /* per kernel row */
    struct kj_finding *findings;      /* the weightiest first */
    size_t finding_count;
};

struct kj_diagnosis *kj_diagnose(const struct kj_result *result);
void kj_diagnosis_free(struct kj_diagnosis *diagnosis);

/* For a launch or a replay on a device row. */
struct kj_conditions kj_conditions_during(const struct kj_diagnosis *diagnosis, uint32_t device,
                                          double from_s, double to_s);

/* The weightiest finding that a limit of power, heat or current or a setting held a clock down;
 * NULL if there is none. */
const struct kj_finding *kj_throttling(const struct kj_diagnosis *diagnosis);

/* Whether the durations differ because the launches do different work. */
bool kj_work_varies(const struct kj_spread *spread);

/* Whether the durations vary by enough to mention, and not because the work does. */
bool kj_is_uneven(const struct kj_spread *spread);

/* The steps of kj_diagnose. */
void kj_measure_spreads(const struct kj_result *result, struct kj_diagnosis *diagnosis);
void kj_find_causes(const struct kj_result *result, const struct kj_package *package, uint32_t chip,
                    struct kj_diagnosis *diagnosis);
