/* Which kernels to replay. The program runs once, so that is decided as it goes, from what it has
 * launched so far. */
#pragma once

#include "record/recording.h"
#include "replay/replay.h"
#include "sensors/sensors.h"

struct kj_choice;

/* Without patterns, it takes the `top` heaviest kernels of each device. */
struct kj_choice *kj_choice_new(const struct kj_texts *patterns, int top, struct kj_error *error);
void kj_choice_free(struct kj_choice *choice);

/* Adds up the recording's launches, and removes them from it. */
void kj_choice_take_launches(struct kj_choice *choice, struct kj_recording *recording);

/* One kernel at one size. */
struct kj_candidate;

/* NULL to decline, and then it sets how long until the kernel is worth offering again. */
struct kj_candidate *kj_choice_consider(struct kj_choice *choice,
                                        const struct kj_replay_kernel *kernel, int64_t *again_ns);

/* Whether this is its first launch. */
bool kj_candidate_is_new(const struct kj_candidate *candidate);
/* Whether its kernel spends much time at other sizes. */
bool kj_candidate_has_rivals(const struct kj_candidate *candidate);
/* The duration of the launches that take most of its time; 0 once any launch must do. */
double kj_candidate_typical_s(const struct kj_candidate *candidate);

/* All sizes of a kernel share its time limit. */
struct kj_budget {
    double spent_s;
    double replays_left; /* if each is as short as is useful */
};

struct kj_budget *kj_candidate_budget(struct kj_candidate *candidate);

void kj_candidate_replayed(struct kj_candidate *candidate, bool for_good);
void kj_candidate_was_untypical(struct kj_candidate *candidate);
void kj_candidate_refused(struct kj_candidate *candidate, struct kj_replay_refusal refusal);

/* Notes why wanted kernels were not replayed. */
void kj_choice_explain(struct kj_choice *choice, const struct kj_sink *sink);
