/* The command's side of one replay, once the process is ready for its bursts. */
#pragma once

#include "analysis/replays/bursts.h"
#include "cli/bench/choice.h"
#include "cli/bench/clocks.h"
#include "cli/reporting.h"
#include "cli/session.h"
#include "replay/channel.h"

#include <stdatomic.h>

struct kj_bench {
    bool compute_units;
    double precision_percent;
    double limit_s;           /* NAN for what suits the sensor */
    struct kj_clocks *clocks; /* may be NULL */
    struct kj_choice *choice;
    const struct kj_reporting *reporting;

    struct kj_session *session;
    struct kj_recording mirror; /* counts from origin_ns; under the session's lock */
    int64_t origin_ns;
    uint32_t last_id;
    bool waited_in_vain; /* for a sensor to change */
    atomic_bool program_ended;
};

struct kj_turn {
    struct kj_link link;
    struct kj_candidate *candidate;
    struct kj_replay_kernel kernel;
    struct kj_burst_power sensors;
    int64_t gap_end_ns; /* 0 until it has bursts */
};

/* Tells the candidate how it went. */
void kj_take_turn(struct kj_bench *bench, struct kj_turn *turn, const struct kj_message *ready);
/* Once the process has restored its memory. */
void kj_end_turn(struct kj_bench *bench, struct kj_turn *turn);
