#include "analysis/model/training.h"

#include "analysis/comparison/spread.h"
#include "analysis/statistics.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

enum { FEWEST_OBSERVATIONS = 3, MOST_FOLDS = 32, ROUNDS = 12 };

/* The errors that are expected before any is seen, and as how many folds they count. A few
 * left-out points can agree with the model by luck. */
static const double USUAL_CLOCK_ERROR = 0.06, USUAL_WORKLOAD_ERROR = 0.15;
enum { USUAL_FOLDS = 3 };

struct kj_workload {
    uint32_t index;
    UT_hash_handle hh;
    char name[];
};

struct row {
    double terms[KJ_MOST_TERMS], watts;
    double scale_w; /* what its error is relative to */
    uint32_t level;
    uint32_t fold; /* KJ_NONE if it is never left out */
};

void kj_observe(struct kj_observations *observations, const char *workload,
                struct kj_operating_point point, double watts)
{
    struct kj_workload *entry = NULL;
    if (workload)
        HASH_FIND_STR(observations->workloads, workload, entry);
    if (workload && !entry) {
        size_t length = strlen(workload);
        entry = kj_allocate(1, sizeof *entry + length + 1);
        entry->index = HASH_COUNT(observations->workloads);
        memcpy(entry->name, workload, length);
        HASH_ADD_KEYPTR(hh, observations->workloads, entry->name, length, entry);
    }
    *KJ_APPEND(observations->items, observations->count) =
        (struct kj_observation){point, watts, entry ? entry->index : KJ_NONE};
}

void kj_observations_free(struct kj_observations *observations)
{
    KJ_FREE_TABLE(observations->workloads);
    free(observations->items);
}

static double mhz_of(const struct kj_observation *observation)
{
    return observation->point.inputs[KJ_MHZ];
}

static int by_clock(const void *first, const void *second)
{
    return (mhz_of(first) > mhz_of(second)) - (mhz_of(first) < mhz_of(second));
}

static void find_ranges(const struct kj_observations *observations, struct kj_power_model *model)
{
    for (size_t i = 0; i < observations->count; i++) {
        const struct kj_operating_point *point = &observations->items[i].point;
        model->units = fmax(model->units, point->units);
        for (size_t j = 0; j < KJ_MODEL_INPUTS; j++) {
            model->ranges[j][0] = fmin(model->ranges[j][0], point->inputs[j]);
            model->ranges[j][1] = fmax(model->ranges[j][1], point->inputs[j]);
        }
    }
    if (isnan(model->ranges[KJ_BUSY][0]))
        model->ranges[KJ_BUSY][0] = model->ranges[KJ_BUSY][1] = 1;
}

/* A level at which an input was never recorded takes it from the one beside it. */
static void fill_levels(struct kj_power_model *model, size_t input)
{
    for (size_t i = 1; i < model->level_count; i++)
        if (isnan(model->levels[i].inputs[input]))
            model->levels[i].inputs[input] = model->levels[i - 1].inputs[input];
    for (size_t i = model->level_count - 1; i > 0; i--)
        if (isnan(model->levels[i - 1].inputs[input]))
            model->levels[i - 1].inputs[input] = model->levels[i].inputs[input];
}

/* Groups the observations by clock. */
static void find_levels(const struct kj_observations *observations, struct kj_power_model *model,
                        struct row *rows)
{
    const double *range = model->ranges[KJ_MHZ];
    double width_mhz = fmax(0.01, (range[1] - range[0]) / (KJ_MOST_LEVELS - 2));
    /* Only one workload has a load of its own at each clock. */
    bool has_own_load = model->workloads == 1;
    for (size_t i = 0; i < observations->count; i++)
        has_own_load &= observations->items[i].workload != KJ_NONE;
    for (size_t i = 0; i < observations->count; model->level_count++) {
        struct kj_mean means[KJ_MODEL_INPUTS] = {0};
        double until_mhz = mhz_of(&observations->items[i]) + width_mhz;
        for (; i < observations->count && mhz_of(&observations->items[i]) <= until_mhz; i++) {
            rows[i].level = (uint32_t)model->level_count;
            for (size_t j = 0; j < KJ_MODEL_INPUTS; j++)
                if (!isnan(observations->items[i].point.inputs[j]))
                    kj_mean_add(&means[j], observations->items[i].point.inputs[j]);
        }
        for (size_t j = 0; j < KJ_MODEL_INPUTS; j++)
            model->levels[model->level_count].inputs[j] =
                means[j].count && (j != KJ_BUSY || has_own_load) ? means[j].value : NAN;
    }
    for (size_t j = 0; j < KJ_MODEL_INPUTS; j++)
        fill_levels(model, j);
}

/* Whole workloads are left out where there are several. Otherwise the inner clocks are, since
 * predictions beyond the outer ones are widened anyway. */
static void choose_folds(const struct kj_observations *observations,
                         const struct kj_power_model *model, struct row *rows)
{
    uint32_t lowest = KJ_NONE, highest = 0, loaded_levels = 0;
    for (size_t i = 0; i < observations->count; i++) {
        if (observations->items[i].workload == KJ_NONE)
            continue;
        loaded_levels += lowest == KJ_NONE || rows[i].level != highest;
        highest = rows[i].level;
        lowest = lowest == KJ_NONE ? highest : lowest;
    }
    for (size_t i = 0; i < observations->count; i++) {
        uint32_t workload = observations->items[i].workload, level = rows[i].level;
        if (workload == KJ_NONE || model->workloads > 1)
            rows[i].fold = workload == KJ_NONE ? KJ_NONE : workload % MOST_FOLDS;
        else if (loaded_levels < 3)
            rows[i].fold = i % USUAL_FOLDS;
        else
            rows[i].fold = level == lowest || level == highest ? KJ_NONE : level % MOST_FOLDS;
    }
}

/* A slight pull on each term's share of the peak, were the device busy at its top clock. It settles
 * only what the rows leave open, such as the load's terms where the load hardly varied. */
static struct kj_squares pull_to_zero(const struct kj_power_model *model, double peak_w)
{
    const double weight = 1e-3;
    struct kj_operating_point top = {{model->ranges[KJ_MHZ][1], NAN, NAN, 1}, NAN};
    struct kj_squares pull = {0};
    double terms[KJ_MOST_TERMS];
    kj_model_terms(model, &top, terms);
    for (size_t i = 0; i < KJ_MOST_TERMS; i++)
        pull.products[i][i] = weight * pow(terms[i] / peak_w, 2);
    return pull;
}

/* Minimises the mean relative error, so that one odd workload does not bend the model. */
static void fit_rows(const struct row *rows, size_t count, const struct kj_squares *pull,
                     uint32_t left_out, double *factors)
{
    const double smallest_error = 0.01;
    for (int round = 0; round < ROUNDS; round++) {
        struct kj_squares squares = *pull;
        for (const struct row *row = rows; row < rows + count; row++) {
            if (row->fold == left_out)
                continue;
            double off_w = round ? kj_sum_terms(factors, row->terms, KJ_ALL_TERMS) - row->watts : 0;
            double error = fmax(smallest_error, fabs(off_w) / row->scale_w);
            kj_squares_add_row(&squares, row->terms, row->watts,
                               smallest_error / (error * row->scale_w * row->scale_w));
        }
        kj_squares_solve(&squares, KJ_ALL_TERMS, factors);
    }
}

/* The interval is Student's, or that of the errors themselves where their tails are longer. */
static void validate(const struct row *rows, size_t count, const struct kj_squares *pull,
                     struct kj_power_model *model)
{
    double usual = model->workloads > 1 ? USUAL_WORKLOAD_ERROR : USUAL_CLOCK_ERROR;
    struct kj_mean spread = {.count = USUAL_FOLDS + 1, .squares = USUAL_FOLDS * usual * usual};
    struct kj_mean relative = {0};
    double *errors = KJ_NEW(double, count);
    for (uint32_t fold = 0; fold < MOST_FOLDS; fold++) {
        double factors[KJ_MOST_TERMS];
        struct kj_mean squares = {0};
        for (const struct row *row = rows; row < rows + count; row++) {
            if (row->fold != fold)
                continue;
            if (!squares.count)
                fit_rows(rows, count, pull, fold, factors);
            double off =
                (kj_sum_terms(factors, row->terms, KJ_ALL_TERMS) - row->watts) / row->scale_w;
            double error = errors[relative.count] = -log(fmax(0.01, 1 + off));
            kj_mean_add(&relative, fabs(off));
            kj_mean_add(&squares, error * error);
        }
        spread.count += squares.count > 0;
        spread.squares += squares.value;
    }
    double reach = kj_mean_reach(&spread) * sqrt((double)spread.count + 1);
    kj_sort_values(errors, relative.count);
    model->low = exp(fmin(-reach, kj_sorted_quantile(errors, relative.count, 0.025)));
    model->high = exp(fmax(reach, kj_sorted_quantile(errors, relative.count, 0.975)));
    model->error = relative.value;
    free(errors);
}

bool kj_fit_model(struct kj_observations *observations, double units, struct kj_power_model *model,
                  struct kj_error *error)
{
    size_t count = observations->count;
    if (count && !observations->workloads)
        return KJ_FAIL(error, "nothing was observed under load; run kernels for longer");
    if (count < FEWEST_OBSERVATIONS)
        return KJ_FAIL(error,
                       "a model needs %d observations or more, and there are %zu; "
                       "measure at more clocks or for longer",
                       FEWEST_OBSERVATIONS, count);
    if (count > KJ_MOST_OBSERVATIONS)
        return KJ_FAIL(error, "there are more than %d observations; give fewer files",
                       KJ_MOST_OBSERVATIONS);
    qsort(observations->items, count, sizeof *observations->items, by_clock);
    *model = kj_empty_model();
    model->units = units;
    model->workloads = HASH_COUNT(observations->workloads);
    find_ranges(observations, model);
    struct row *rows = KJ_NEW(struct row, count);
    find_levels(observations, model, rows);
    double peak_w = 0;
    for (size_t i = 0; i < count; i++)
        peak_w = fmax(peak_w, observations->items[i].watts);
    for (size_t i = 0; i < count; i++) {
        struct kj_observation observation = observations->items[i];
        kj_model_terms(model, &observation.point, rows[i].terms);
        rows[i].watts = observation.watts;
        /* A reading near zero is mostly the sensor's rounding. */
        rows[i].scale_w = fmax(observation.watts, 0.01 * peak_w);
    }
    choose_folds(observations, model, rows);
    struct kj_squares pull = pull_to_zero(model, peak_w);
    fit_rows(rows, count, &pull, MOST_FOLDS, model->factors);
    validate(rows, count, &pull, model);
    free(rows);
    return true;
}
