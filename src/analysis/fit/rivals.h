/* Explanations that compete for the same readings. */
#pragma once

#include "analysis/fit/model.h"

enum { KJ_MOST_RIVALS = 4 };

struct kj_rivals {
    struct kj_explanation all[KJ_MOST_RIVALS + 1]; /* best first */
    size_t count;
};

/* Takes the explanation over, and drops the worst if they become too many. */
void kj_rivals_add(struct kj_rivals *rivals, const struct kj_explanation *explanation);
void kj_rivals_free(struct kj_rivals *rivals);

/* No explanation is exactly right, and what it lacks repeats from reading to reading. So in
 * weighing one against another, this many readings count as one. */
double kj_temper(const struct kj_model *model);
/* Of an explanation that costs so much more than the best. */
double kj_odds(const struct kj_model *model, double loss);

/* Leaves the one that costs less in `kept`, and frees the other. */
void kj_keep_cheaper(struct kj_explanation *kept, struct kj_explanation *other);
