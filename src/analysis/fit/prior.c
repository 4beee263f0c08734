#include "analysis/fit/prior.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

#define FAMILY_CORRELATION 0.5 /* between the powers of one kernel at two sizes */
#define BURST_OVER_LIMIT 1.6   /* a limit holds on average, so short kernels can pass it */
/* How much of a launch's energy above idle its two ends may lack or add. */
#define RAMP_SHARE 0.01
#define TAIL_SHARE 0.025
#define SETTLING_S 4e-6

#define PHASE_DOUBT 0.04 /* in cycles, of a converter that is being followed */
#define UNSEEN_OVER_PEAK                                                                           \
    1000            /* a gated device idles at next to nothing, and brief work barely shows */
#define PROOF_Z 5.0 /* what a power far outside the prior needs in order to widen it */
#define TRANSFER_SHARE 0.4 /* of a kernel's power above idle */

static double headroom_w(const struct kj_model *model)
{
    const struct kj_fit_problem *problem = model->problem;
    double limit_w = problem->limit_w > 0 ? problem->limit_w : problem->response.limit_w;
    return limit_w > 0 ? BURST_OVER_LIMIT * fmax(limit_w, model->peak_w) - model->low_w : INFINITY;
}

static struct kj_belief vague_power(const struct kj_model *model, bool unbounded)
{
    double sd = (unbounded ? UNSEEN_OVER_PEAK : 2) * model->peak_w;
    return (struct kj_belief){(model->peak_w - model->low_w) / 2, sd, 0, headroom_w(model)};
}

void kj_kernel_prior_init(const struct kj_model *model, struct kj_explanation *explanation)
{
    explanation->kernel_prior = vague_power(model, !model->loaded);
}

static struct kj_belief track_belief(const struct kj_model *model, size_t track, double watts)
{
    if (track == KJ_OUTSIDE_CONTEXT)
        return (struct kj_belief){0, model->peak_w / 2, -INFINITY, INFINITY};
    if (track < KJ_FIRST_COVARIATE) { /* usually small, but as large as the readings insist */
        double usual_w = 0.03 * model->low_w + 0.005 * model->peak_w;
        return (struct kj_belief){0, hypot(usual_w, 0.7 * watts), -INFINITY, INFINITY};
    }
    const struct kj_covariate *covariate = &model->problem->covariates[track - KJ_FIRST_COVARIATE];
    struct kj_belief known = {covariate->known_w, covariate->known_sd_w, 0, INFINITY};
    double peak = model->tracks[track].peak, most = model->peak_w / (peak > 0 ? peak : 1);
    if (isnan(known.mean))
        return (struct kj_belief){0.3 * most, most, 0, INFINITY};
    known.sd = fmax(known.sd >= 0 ? known.sd : 0.1 * known.mean, 1e-4 * most);
    return known;
}

static struct kj_belief end_belief(const struct kj_model *model,
                                   const struct kj_explanation *explanation, size_t end)
{
    double mean_s = model->lengths[model->column_of_slot[end / 2]].mean_s;
    double share = (end % 2 ? TAIL_SHARE : RAMP_SHARE) + fmin(SETTLING_S / mean_s, 0.15);
    double watts = hypot(explanation->watts[end / 2], 0.2 * explanation->kernel_prior.mean);
    return (struct kj_belief){0, share * fmax(watts, 1e-3 * model->peak_w), -INFINITY, INFINITY};
}

static struct kj_belief belief_in(const struct kj_model *model,
                                  const struct kj_explanation *explanation, size_t unknown)
{
    size_t linear = kj_linear_count(model);
    if (unknown >= linear + KJ_SHAPE_COUNT)
        return (struct kj_belief){0, PHASE_DOUBT, -INFINITY, INFINITY};
    struct kj_belief belief;
    if (unknown < model->slot_count) {
        belief = explanation->kernel_prior;
        if (model->problem->columns[model->column_of_slot[unknown]].activity != KJ_KERNEL)
            belief.mean *= TRANSFER_SHARE;
    } else if (unknown < kj_idle_index(model)) {
        belief = end_belief(model, explanation, unknown - model->slot_count);
    } else if (unknown == kj_idle_index(model)) {
        belief = (struct kj_belief){model->low_w, model->peak_w, 0, INFINITY};
    } else if (unknown < linear) {
        belief =
            track_belief(model, unknown - kj_track_index(model, 0), explanation->watts[unknown]);
    } else {
        belief = explanation->shape_priors[unknown - linear];
        if (belief.sd == 0) /* it has no slope, so any belief that is centred holds it still */
            return (struct kj_belief){0, 1, -INFINITY, INFINITY};
    }
    double now =
        unknown < linear ? explanation->watts[unknown] : explanation->shape[unknown - linear];
    return (struct kj_belief){belief.mean - now, belief.sd, belief.low - now, belief.high - now};
}

/* The one power that all slots would get if they had to share it, with idle and tracks left free.
 */
static struct kj_belief pooled_power(const struct kj_model *model,
                                     const struct kj_equations *equations,
                                     const struct kj_explanation *explanation, bool unbounded)
{
    size_t first = kj_idle_index(model), size = 2 + model->track_count, last = size - 1;
    double *matrix = KJ_NEW(double, size *size), *vector = KJ_NEW(double, size);
    for (size_t i = 0; i < kj_linear_count(model); i++) {
        if (i >= model->slot_count && i < first)
            continue;
        const double *products = equations->matrix + i * equations->size;
        size_t row = i < first ? last : i - first;
        vector[row] += equations->vector[i];
        for (size_t j = 0; j < model->slot_count; j++) {
            matrix[row * size + last] += products[j];
            vector[row] += products[j] * explanation->watts[j];
        }
        for (size_t j = 0; j < last; j++)
            matrix[row * size + j] += products[first + j];
    }
    for (size_t i = 0; i < size; i++) {
        struct kj_belief belief =
            i < last ? belief_in(model, explanation, first + i) : vague_power(model, unbounded);
        matrix[i * size + i] += 1 / kj_square(belief.sd);
        vector[i] += belief.mean / kj_square(belief.sd);
    }
    kj_factor(matrix, size);
    kj_factor_solve(matrix, size, vector);
    struct kj_belief pooled = {.mean = vector[last], .sd = 1 / matrix[size * size - 1]};
    free(matrix);
    free(vector);
    return pooled;
}

void kj_kernel_prior_learn(const struct kj_model *model, const struct kj_equations *equations,
                           struct kj_explanation *explanation)
{
    struct kj_belief pooled = pooled_power(model, equations, explanation, !model->loaded);
    if (pooled.mean < PROOF_Z * pooled.sd)
        pooled = pooled_power(model, equations, explanation, false);
    double mean = kj_clamp(pooled.mean, 0, headroom_w(model));
    double idle_w = kj_clamp(explanation->watts[kj_idle_index(model)], 0, model->peak_w);
    /* Light work says little about how much a rare kernel may draw; idle power and limit do. */
    double sd = fmax(fmax(0.55 * mean, 0.25 * model->peak_w), (model->loaded ? 1.5 : 3) * idle_w);
    if (isfinite(headroom_w(model)))
        sd = kj_clamp(sd, 0.2 * headroom_w(model), 0.4 * headroom_w(model));
    for (size_t i = 0; i < model->slot_count; i++) {
        double apart_w = fabs(explanation->watts[i] - mean);
        if (apart_w * sqrt(equations->matrix[i * equations->size + i]) > PROOF_Z)
            sd = fmax(sd, apart_w / (model->loaded ? 3.5 : 2));
    }
    explanation->kernel_prior.mean = mean;
    explanation->kernel_prior.sd = sd;
    explanation->common_sd_w = pooled.sd;
}

static uint32_t family_of(const struct kj_model *model, size_t slot)
{
    return model->problem->columns[model->column_of_slot[slot]].family;
}

/* The inverse of a covariance in which the slots of a family are equally correlated. */
static void tie_families(const struct kj_model *model, struct kj_prior *prior)
{
    const double r = FAMILY_CORRELATION;
    for (size_t i = 0; i < model->slot_count; i++) {
        double members = 0, *row = prior->precision + i * prior->size;
        for (size_t j = 0; j < model->slot_count; j++)
            members += family_of(model, j) == family_of(model, i);
        row[i] /= 1 - r;
        double tie = row[i] * r / (1 - r + members * r);
        for (size_t j = 0; j < model->slot_count; j++)
            row[j] -= family_of(model, j) == family_of(model, i) ? tie : 0;
    }
}

/* Adds a variance that all slots have in common, by the Sherman-Morrison formula. */
static void tie_all(const struct kj_model *model, double common_sd_w, struct kj_prior *prior)
{
    size_t slots = model->slot_count;
    double *sums = KJ_NEW(double, slots), total = 0, variance = kj_square(common_sd_w);
    for (size_t i = 0; i < slots; i++) {
        for (size_t j = 0; j < slots; j++)
            sums[i] += prior->precision[i * prior->size + j];
        total += sums[i];
    }
    double share = variance / (1 + variance * total);
    for (size_t i = 0; i < slots; i++)
        for (size_t j = 0; j < slots; j++)
            prior->precision[i * prior->size + j] -= share * sums[i] * sums[j];
    prior->log_determinant -= log1p(variance * total);
    free(sums);
}

void kj_prior_make(const struct kj_model *model, const struct kj_explanation *explanation,
                   size_t size, struct kj_prior *prior)
{
    *prior = (struct kj_prior){.size = size,
                               .beliefs = KJ_NEW(struct kj_belief, size),
                               .precision = KJ_NEW(double, size *size)};
    for (size_t i = 0; i < size; i++) {
        prior->beliefs[i] = belief_in(model, explanation, i);
        prior->precision[i * size + i] = 1 / kj_square(prior->beliefs[i].sd);
        prior->log_determinant -= 2 * log(prior->beliefs[i].sd);
    }
    tie_families(model, prior);
    tie_all(model, explanation->common_sd_w, prior);
}

void kj_prior_free(struct kj_prior *prior)
{
    free(prior->beliefs);
    free(prior->precision);
}

double kj_prior_cost(const struct kj_prior *prior, const double *step)
{
    double cost = 0;
    for (size_t i = 0; i < prior->size; i++) {
        double sum = 0;
        for (size_t j = 0; j < prior->size; j++)
            sum += prior->precision[i * prior->size + j] *
                   ((step ? step[j] : 0) - prior->beliefs[j].mean);
        cost += sum * ((step ? step[i] : 0) - prior->beliefs[i].mean);
    }
    return cost;
}
