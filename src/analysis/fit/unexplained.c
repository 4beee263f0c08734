#include "analysis/fit/unexplained.h"

#include "analysis/fit/numbers.h"
#include "analysis/fit/sweep.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

#define BLOCK_S 0.125
#define SHORTEST_S 0.45  /* a power cap takes less to act */
#define LEAST_SHARE 0.12 /* of the power expected; heat and power caps move it by less */
#define LEAST_Z 5.0
#define OWN_SHARE 0.85 /* of a stretch: one kernel that fills this much has itself changed */
enum { FEWEST_READINGS = 3 };

struct blocks {
    size_t first, size, count; /* in readings; they cover the work */
    double *excess_w, *allowed_w;
};

static struct blocks make_blocks(const struct kj_model *model, const struct kj_survey *survey)
{
    struct kj_time_range work = kj_work_seen(model);
    struct blocks blocks = {.size =
                                (size_t)kj_clamp(BLOCK_S / model->period_s, FEWEST_READINGS, 1e6)};
    size_t end = model->count;
    while (blocks.first < end && model->readings[blocks.first].time_s < work.from_s)
        blocks.first++;
    while (end > blocks.first && model->readings[end - 1].time_s > work.to_s)
        end--;
    blocks.count = (end - blocks.first) / blocks.size;
    blocks.excess_w = KJ_NEW(double, blocks.count);
    blocks.allowed_w = KJ_NEW(double, blocks.count);
    for (size_t b = 0; b < blocks.count; b++) {
        double error_w2 = 0, expected_w = 0, trust = 1e-9, excess_w = 0;
        for (size_t i = blocks.first + b * blocks.size; i < blocks.first + (b + 1) * blocks.size;
             i++) {
            const struct kj_whitening *step = &survey->whitener.steps[i];
            trust += step->trust;
            excess_w += step->trust * survey->prediction.residual_w[i];
            expected_w +=
                step->trust * (model->readings[i].watts - survey->prediction.residual_w[i]);
            error_w2 += step->trust * step->error_w2;
        }
        blocks.excess_w[b] = excess_w / trust;
        blocks.allowed_w[b] =
            fmax(LEAST_SHARE * fabs(expected_w), LEAST_Z / 2 * sqrt(error_w2)) / trust;
    }
    /* The fit may have met another process halfway, so what is usual counts as explained. */
    double usual_w = kj_quantile(blocks.excess_w, blocks.count, 0.5);
    for (size_t b = 0; b < blocks.count; b++)
        blocks.excess_w[b] -= usual_w;
    return blocks;
}

static bool one_kernel_fills(const struct kj_model *model, const struct kj_equations *equations,
                             size_t first, size_t end)
{
    size_t from = first / equations->group_size, to = (end - 1) / equations->group_size + 1;
    for (size_t slot = 0; slot < model->slot_count; slot++) {
        double seen = 0;
        for (size_t group = from; group < to; group++)
            seen += equations->coarse[group * (equations->size + 1) + slot];
        if (seen > OWN_SHARE * (double)(to - from))
            return true;
    }
    return false;
}

/* The end of the blocks from `from` on that stay out on the same side by at least half as much. */
static size_t stretch_end(const struct blocks *blocks, size_t from)
{
    double side = copysign(1, blocks->excess_w[from]);
    size_t end = from + 1;
    while (end < blocks->count && side * blocks->excess_w[end] > blocks->allowed_w[end] / 2)
        end++;
    return end;
}

double *kj_find_unexplained(const struct kj_model *model, const struct kj_explanation *explanation,
                            const struct kj_survey *survey, struct kj_fit *fit)
{
    double *foreign_w = KJ_NEW(double, model->count);
    struct blocks blocks = make_blocks(model, survey);
    for (size_t from = 0, end; from < blocks.count; from = end) {
        bool out = fabs(blocks.excess_w[from]) > blocks.allowed_w[from];
        end = out ? stretch_end(&blocks, from) : from + 1;
        double excess_w = 0, allowed_w = 0;
        for (size_t b = from; b < end; b++) {
            excess_w += blocks.excess_w[b];
            allowed_w += blocks.allowed_w[b];
        }
        if ((double)((end - from) * blocks.size) * model->period_s < SHORTEST_S || end - from < 2 ||
            fabs(excess_w) < allowed_w)
            continue;
        size_t first = blocks.first + from * blocks.size,
               last = blocks.first + end * blocks.size - 1;
        if (one_kernel_fills(model, &survey->equations, first, last + 1))
            continue;
        *KJ_APPEND(fit->unexplained, fit->unexplained_count) =
            (struct kj_unexplained){{kj_reading_range(model, explanation, first).from_s,
                                     kj_reading_range(model, explanation, last).to_s},
                                    excess_w / (double)(end - from)};
        for (size_t i = first; excess_w > 0 && i <= last; i++)
            foreign_w[i] = blocks.excess_w[(i - blocks.first) / blocks.size];
    }
    free(blocks.excess_w);
    free(blocks.allowed_w);
    return foreign_w;
}
