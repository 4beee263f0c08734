/* Runs one kernel at one setting in bursts, until its power is known well enough. */
#pragma once

#include "analysis/replays/bursts.h"
#include "replay/replay.h"

/* The world that the bursts happen in. */
struct kj_rig {
    void *context;
    int64_t (*now_ns)(void);
    void (*sleep_until)(int64_t time_ns);
    /* False if it failed, which ends the replay. */
    bool (*burst)(void *context, const struct kj_burst_order *order, struct kj_burst_times *times);
    /* From the last so many burst records, and the readings from that long before the first. */
    struct kj_burst_power (*measure)(void *context, size_t bursts, double lead_s);
    struct kj_sink sink;
};

struct kj_pace {
    struct kj_burst_record like; /* gives the bursts' kind, units and clock */
    uint32_t rewind_kind;
    uint32_t partition;            /* the units to ask for; 0 to launch as the program did */
    struct kj_burst_power sensors; /* for what it says of them */
    double precision;              /* the relative margin to stop at */
    double limit_s;
    double rewound_limit_s; /* in its place, if rewinds take much of the time */
    /* Launches of one size may do very different work. One that is far from this is given up. */
    double typical_s; /* 0 to take any */
};

/* The time limit that suits a sensor. */
double kj_usual_limit_s(double response_s);

/* Whether bursts were paced for quicker sensors than these now prove to be. */
bool kj_is_slower(const struct kj_burst_power *sensors, const struct kj_burst_power *assumed);

enum kj_pacing { KJ_PACING_FAILED, KJ_PACING_UNTYPICAL, KJ_PACING_DONE, KJ_PACING_REWOUND };

/* Records the bursts, and a gap around them. That goes on from *gap_end_ns unless it is 0. */
enum kj_pacing kj_pace_bursts(const struct kj_rig *rig, const struct kj_pace *pace,
                              int64_t *gap_end_ns);

/* Once memory is restored: extends the gap over that, and waits until the program may go on. */
void kj_pace_ending(const struct kj_rig *rig, const struct kj_burst_power *sensors,
                    int64_t gap_end_ns);
