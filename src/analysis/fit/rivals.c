#include "analysis/fit/rivals.h"

#include <math.h>

/* No explanation is exactly right, so a lead in cost counts for less than it would in theory. */
#define TEMPER 4.0
#define LEAST_ODDS 0.03

static double odds(const struct kj_rivals *rivals, size_t rival)
{
    return rival ? exp((rivals->all[0].cost - rivals->all[rival].cost) / (2 * TEMPER)) : 1;
}

void kj_rivals_add(struct kj_rivals *rivals, const struct kj_explanation *explanation)
{
    size_t at = rivals->count++;
    for (; at && explanation->cost < rivals->all[at - 1].cost; at--)
        rivals->all[at] = rivals->all[at - 1];
    rivals->all[at] = *explanation;
    while (rivals->count > KJ_MOST_RIVALS || !(odds(rivals, rivals->count - 1) >= LEAST_ODDS))
        kj_explanation_free(&rivals->all[--rivals->count]);
}

double kj_rival_share(const struct kj_rivals *rivals, size_t rival)
{
    double sum = 0;
    for (size_t i = 0; i < rivals->count; i++)
        sum += odds(rivals, i);
    return odds(rivals, rival) / sum;
}

void kj_rivals_free(struct kj_rivals *rivals)
{
    while (rivals->count)
        kj_explanation_free(&rivals->all[--rivals->count]);
}
