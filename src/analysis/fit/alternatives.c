/* In a fixed loop a small error in the response hands one kernel another's power, and more readings
 * only repeat it. So the response is moved as far as a few readings' worth of evidence allows, and
 * the powers are fitted again. */
#include "analysis/fit/alternatives.h"

#include "analysis/fit/numbers.h"
#include "analysis/fit/refine.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* Shifts that reach other optima: of the delay, as shares of the response's length, or of a
 * converter's phase, in half cycles. */
static const double shifts[] = {-0.04, 0.04, -0.1, 0.1, -0.2, 0.2, -0.35, 0.35};
/* All are even, because draws come in pairs. */
enum { RANDOM_TRIES = 10, MOST = KJ_MOST_RIVALS + RANDOM_TRIES + KJ_COUNT(shifts) };

struct explorer {
    const struct kj_model *model;
    const struct kj_explanation *best;
    const struct kj_survey *survey;
    struct kj_alternatives found;
};

static void add(struct explorer *explorer, const struct kj_explanation *explanation, double odds)
{
    struct kj_alternatives *found = &explorer->found;
    double *changes_w = found->changes_w + found->count * found->column_count;
    for (size_t i = 0; i < found->column_count; i++)
        changes_w[i] = kj_extra_w(explorer->model, explanation->watts, i) -
                       kj_extra_w(explorer->model, explorer->best->watts, i);
    found->shares[found->count++] = odds;
}

/* Takes over an explanation whose shape was moved. */
static void try_shape(struct explorer *explorer, struct kj_explanation *moved)
{
    const struct kj_model *model = explorer->model;
    for (size_t i = 0; i < KJ_SHAPE_COUNT; i++) {
        const struct kj_belief *prior = &moved->shape_priors[i];
        moved->shape[i] = prior->sd > 0 ? kj_clamp(moved->shape[i], prior->low, prior->high)
                                        : explorer->best->shape[i];
    }
    double strain = fmax(0, kj_shape_cost(moved) - kj_shape_cost(explorer->best));
    if (strain < 12) {
        struct kj_prediction prediction;
        kj_refine_watts(model, &explorer->survey->whitener, moved);
        kj_predict(model, moved, &prediction);
        prediction.slopes = explorer->survey->prediction.slopes;
        struct kj_whitener whitener = kj_whitener_make(model, moved, &prediction);
        double loss = fmax(0, whitener.cost - explorer->survey->whitener.cost);
        add(explorer, moved, kj_odds(model, loss) * exp(-strain / 2));
        prediction.slopes = NULL;
        kj_prediction_free(&prediction);
        free(whitener.steps);
    }
    kj_explanation_free(moved);
}

static void try_shifts(struct explorer *explorer)
{
    const double *shape = explorer->best->shape;
    double length_s =
        shape[KJ_LAG] + hypot(shape[KJ_WINDOW], explorer->model->readings[0].span_s) / 2;
    for (size_t i = 0; i < KJ_COUNT(shifts); i++) {
        struct kj_explanation moved = kj_explanation_copy(explorer->model, explorer->best);
        if (moved.converter.hz > 0)
            kj_converter_turn(&moved.converter, shifts[i] / 2);
        else
            moved.shape[KJ_DELAY] += shifts[i] * length_s;
        try_shape(explorer, &moved);
    }
}

static void try_neighbours(struct explorer *explorer)
{
    const struct kj_model *model = explorer->model;
    struct kj_posterior loose;
    kj_posterior_spread(&explorer->survey->equations, &explorer->survey->prior, kj_temper(model),
                        &loose);
    double *step = KJ_NEW(double, loose.size),
           *knots = step + kj_linear_count(model) + KJ_SHAPE_COUNT;
    uint64_t seed = 2;
    for (size_t attempt = 0; attempt < RANDOM_TRIES; attempt++) {
        kj_posterior_draw(&loose, kj_linear_count(model), attempt, &seed, step);
        struct kj_explanation moved = kj_explanation_copy(model, explorer->best);
        for (size_t i = 0; i < KJ_SHAPE_COUNT; i++)
            moved.shape[i] += step[kj_linear_count(model) + i];
        /* Errors of single knots average out; their common part does not. */
        double common = 0;
        for (size_t i = 0; i < moved.converter.knot_count; i++)
            common += knots[i] / (double)moved.converter.knot_count;
        kj_converter_turn(&moved.converter, common);
        try_shape(explorer, &moved);
    }
    free(step);
    kj_posterior_free(&loose);
}

struct kj_alternatives kj_alternatives_of(const struct kj_model *model,
                                          const struct kj_rivals *rivals,
                                          const struct kj_survey *survey)
{
    size_t columns = model->problem->column_count;
    struct explorer explorer = {
        .model = model,
        .best = &rivals->all[0],
        .survey = survey,
        .found = {0, columns, KJ_NEW(double, MOST), KJ_NEW(double, MOST *columns)}};
    for (size_t i = 0; i < rivals->count; i++)
        add(&explorer, &rivals->all[i], kj_odds(model, rivals->all[i].cost - rivals->all[0].cost));

    try_shifts(&explorer);
    try_neighbours(&explorer);

    double sum = 0;
    for (size_t i = 0; i < explorer.found.count; i++)
        sum += explorer.found.shares[i];
    for (size_t i = 0; i < explorer.found.count; i++)
        explorer.found.shares[i] /= sum;
    return explorer.found;
}

struct kj_alternatives kj_linear_alternatives(const struct kj_model *model,
                                              const struct kj_survey *survey)
{
    size_t columns = model->problem->column_count;
    struct kj_alternatives found = {MOST, columns, KJ_NEW(double, MOST),
                                    KJ_NEW(double, MOST *columns)};
    struct kj_posterior loose;
    kj_posterior_spread(&survey->equations, &survey->prior, kj_temper(model) / 2, &loose);
    double *step = KJ_NEW(double, loose.size);
    uint64_t seed = 2;
    for (size_t at = 0; at < MOST; at++) {
        kj_posterior_draw(&loose, kj_linear_count(model), at, &seed, step);
        found.shares[at] = 1.0 / MOST;
        for (size_t i = 0; i < columns; i++)
            found.changes_w[at * columns + i] = kj_extra_w(model, step, i);
    }
    free(step);
    kj_posterior_free(&loose);
    return found;
}

const double *kj_alternative_at(const struct kj_alternatives *alternatives, double place)
{
    size_t i = 0;
    for (; i + 1 < alternatives->count && place >= alternatives->shares[i]; i++)
        place -= alternatives->shares[i];
    return alternatives->changes_w + i * alternatives->column_count;
}

double kj_mean_change_w(const struct kj_alternatives *alternatives, size_t column)
{
    double mean_w = 0;
    for (size_t i = 0; i < alternatives->count; i++)
        mean_w += alternatives->shares[i] *
                  alternatives->changes_w[i * alternatives->column_count + column];
    return mean_w;
}

void kj_alternatives_free(struct kj_alternatives *alternatives)
{
    free(alternatives->shares);
    free(alternatives->changes_w);
}
