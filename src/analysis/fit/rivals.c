#include "analysis/fit/rivals.h"

#include <math.h>

#define READINGS_THAT_COUNT 20.0

void kj_rivals_add(struct kj_rivals *rivals, const struct kj_explanation *explanation)
{
    size_t at = rivals->count++;
    for (; at && explanation->cost < rivals->all[at - 1].cost; at--)
        rivals->all[at] = rivals->all[at - 1];
    rivals->all[at] = *explanation;
    if (rivals->count > KJ_MOST_RIVALS)
        kj_explanation_free(&rivals->all[--rivals->count]);
}

void kj_rivals_free(struct kj_rivals *rivals)
{
    while (rivals->count)
        kj_explanation_free(&rivals->all[--rivals->count]);
}

double kj_temper(const struct kj_model *model)
{
    /* Very few readings can be fitted too well. */
    return (double)model->count / READINGS_THAT_COUNT +
           2 * READINGS_THAT_COUNT / (double)model->count;
}

double kj_odds(const struct kj_model *model, double loss)
{
    return exp(-loss / (2 * kj_temper(model)));
}

void kj_keep_cheaper(struct kj_explanation *kept, struct kj_explanation *other)
{
    bool cheaper = other->cost < kept->cost;
    kj_explanation_free(cheaper ? kept : other);
    if (cheaper)
        *kept = *other;
}
