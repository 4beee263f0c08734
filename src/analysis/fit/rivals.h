/* Explanations that compete for the same readings. The result mixes those that come close. */
#pragma once

#include "analysis/fit/model.h"

enum { KJ_MOST_RIVALS = 3 };

struct kj_rivals {
    struct kj_explanation all[KJ_MOST_RIVALS + 1]; /* best first */
    size_t count;
};

/* Takes the explanation over, and drops those that have no chance. */
void kj_rivals_add(struct kj_rivals *rivals, const struct kj_explanation *explanation);
double kj_rival_share(const struct kj_rivals *rivals, size_t rival);
void kj_rivals_free(struct kj_rivals *rivals);
