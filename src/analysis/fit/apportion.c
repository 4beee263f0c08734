/* A column's energy is what its powers say, plus its share of what they leave unexplained while it
 * runs. So drift is billed to the kernels that met it, and what a sensor shows directly does not
 * depend on the model. */
#include "analysis/fit/apportion.h"

#include "analysis/fit/numbers.h"
#include "analysis/fit/sweep.h"
#include "os/memory.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

/* Shares of a power above idle. */
#define LINEARITY_DOUBT 0.003 /* of any sensor */
#define OWN_DOUBT 0.018       /* a kernel's power depends on what ran before it */
#define OVERLAP_DOUBT 0.05    /* kernels that overlap add up only roughly as modelled */
#define NEIGHBOUR_DOUBT 0.01  /* some of the neighbours' spills over */
#define COVARIATE_DOUBT 0.1   /* watts do not follow a load exactly */

#define RESOLVED_PURITY 0.85 /* of the readings that see a column, on average */
#define KNOWN_SHARE 0.1      /* of the mean power: a part with more doubt than this is unknown */

/* One of the equations' groups of readings. */
struct group {
    double counted_s, error_w, foreign_w, active_w;
};

struct ledger {
    const struct kj_model *model;
    const struct kj_explanation *explanation;
    const struct kj_equations *equations;
    struct group *groups;
    size_t rows;    /* the draws, then the mean */
    double *steps;  /* per row, of the unknowns */
    double *left_j; /* per row and slot, its share of the residuals */
    uint64_t seed;
};

static struct group *describe_groups(const struct ledger *ledger, const struct kj_survey *survey,
                                     const double *foreign_w)
{
    const struct kj_equations *equations = ledger->equations;
    struct group *groups = KJ_NEW(struct group, equations->group_count);
    double part = 1 / (double)equations->group_size;
    for (size_t i = 0; i < ledger->model->count; i++) {
        struct kj_time_range range = kj_reading_range(ledger->model, ledger->explanation, i);
        const struct kj_whitening *step = &survey->whitener.steps[i];
        struct group *group = &groups[i / equations->group_size];
        group->counted_s +=
            step->trust * kj_counted_s(ledger->model->problem, range.from_s, range.to_s);
        group->error_w = sqrt(kj_square(group->error_w) + step->error_w2 * part * part);
        group->foreign_w += foreign_w[i] * part;
        group->active_w += survey->prediction.active_w[i] * part;
    }
    return groups;
}

/* Doubt that no number of readings removes. It enters as a change of the unknowns, so the billing
 * of residuals takes it back wherever the sensor shows a kernel, or a group of them, directly. */
static void add_model_doubt(struct ledger *ledger, double *offsets)
{
    const struct kj_model *model = ledger->model;
    const double *watts = ledger->explanation->watts;
    double neighbours_w = ledger->explanation->kernel_prior.mean;
    for (size_t i = 0; i < model->slot_count; i++) {
        struct kj_exposure time = model->exposures[model->column_of_slot[i]];
        double overlap = time.busy_s > 0 ? fmin(1, 2 * (1 - time.shared_s / time.busy_s)) : 0;
        double share = hypot(NEIGHBOUR_DOUBT, overlap * OVERLAP_DOUBT);
        offsets[i] += share * neighbours_w * kj_random_normal(&ledger->seed);
    }
    for (size_t i = kj_track_index(model, KJ_FIRST_COVARIATE); i < kj_linear_count(model); i++)
        offsets[i] += COVARIATE_DOUBT * watts[i] * kj_random_normal(&ledger->seed);
}

static void draw_steps(struct ledger *ledger, const struct kj_posterior *posterior)
{
    size_t size = posterior->size;
    double *offsets = KJ_NEW(double, size);
    for (size_t row = 0; row + 1 < ledger->rows; row++) {
        kj_posterior_draw(posterior, 0, row, &ledger->seed, offsets);
        if (row % 2 == 0)
            add_model_doubt(ledger, offsets);
        cblas_dcopy((int)size, offsets, 1, ledger->steps + row * size, 1);
    }
    for (size_t row = 0; row < ledger->rows; row++)
        cblas_daxpy((int)size, 1, posterior->step, 1, ledger->steps + row * size, 1);
    free(offsets);
}

static void add_alternatives(struct ledger *ledger, const struct kj_alternatives *alternatives)
{
    const struct kj_model *model = ledger->model;
    size_t draws = ledger->rows - 1, size = ledger->equations->size;
    for (size_t row = 0; row < draws; row++) {
        const double *changes_w =
            kj_alternative_at(alternatives, ((double)row + 0.5) / (double)draws);
        for (size_t slot = 0; slot < model->slot_count; slot++)
            ledger->steps[row * size + slot] += changes_w[model->column_of_slot[slot]];
    }
    for (size_t slot = 0; slot < model->slot_count; slot++)
        ledger->steps[draws * size + slot] +=
            kj_mean_change_w(alternatives, model->column_of_slot[slot]);
}

/* Per group and slot, the seconds for which the slot takes the group's residual. */
static double *share_out(const struct ledger *ledger)
{
    const struct kj_equations *equations = ledger->equations;
    size_t slots = ledger->model->slot_count;
    double *shares_s = KJ_NEW(double, equations->group_count *slots);
    for (size_t g = 0; g < equations->group_count; g++) {
        const double *row = equations->coarse + g * (equations->size + 1);
        const struct group *group = &ledger->groups[g];
        double gain = kj_noise_gain_share(ledger->model, ledger->explanation, group->active_w);
        double per_w = gain / (fabs(group->active_w) + 1e-3 * ledger->model->peak_w);
        double busy = fmax(1, cblas_dasum((int)slots, row, 1));
        for (size_t i = 0; i < slots; i++)
            shares_s[g * slots + i] = group->counted_s * row[i] *
                                      ((1 - gain) / busy + per_w * ledger->explanation->watts[i]);
    }
    return shares_s;
}

static void bill_residuals(struct ledger *ledger)
{
    const struct kj_equations *equations = ledger->equations;
    size_t groups = equations->group_count, size = equations->size,
           slots = ledger->model->slot_count;
    double *residuals = KJ_NEW(double, ledger->rows *groups), *errors = KJ_NEW(double, groups);
    for (size_t row = 0; row < ledger->rows; row++) {
        bool mean = row + 1 == ledger->rows;
        /* What looks foreign may be the kernels' own, so a tenth of the draws bill it to them. */
        double foreign = mean || row % 10 ? 1 : 0;
        for (size_t g = 0; g < groups; g++) {
            errors[g] = mean ? 0 : row % 2 ? -errors[g] : kj_random_normal(&ledger->seed);
            residuals[row * groups + g] = equations->coarse[g * (size + 1) + size] +
                                          errors[g] * ledger->groups[g].error_w -
                                          foreign * ledger->groups[g].foreign_w;
        }
    }
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)ledger->rows, (int)groups, (int)size,
                -1, ledger->steps, (int)size, equations->coarse, (int)size + 1, 1, residuals,
                (int)groups);
    double *shares_s = share_out(ledger);
    if (slots)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)ledger->rows, (int)slots,
                    (int)groups, 1, residuals, (int)groups, shares_s, (int)slots, 0, ledger->left_j,
                    (int)slots);
    free(shares_s);
    free(errors);
    free(residuals);
}

static double value_of(const struct ledger *ledger, size_t row, size_t unknown)
{
    size_t linear = kj_linear_count(ledger->model);
    const struct kj_explanation *explanation = ledger->explanation;
    return ledger->steps[row * ledger->equations->size + unknown] +
           (unknown < linear ? explanation->watts[unknown] : explanation->shape[unknown - linear]);
}

static double extra_w(const struct ledger *ledger, size_t row, size_t column)
{
    return kj_extra_w(ledger->model, ledger->explanation->watts, column) +
           kj_extra_w(ledger->model, ledger->steps + row * ledger->equations->size, column);
}

/* How far the loads follow the launches is itself in doubt, and the kernels get what they do not.
 */
static double following_doubt_w(struct ledger *ledger, size_t row)
{
    const struct kj_model *model = ledger->model;
    double watts = 0;
    for (size_t i = KJ_FIRST_COVARIATE; i < model->track_count && row + 1 < ledger->rows; i++)
        watts += model->tracks[i].following_sd * value_of(ledger, row, kj_track_index(model, i)) *
                 kj_random_normal(&ledger->seed);
    return watts;
}

/* Writes one row's energies. Columns that share a slot scatter around it by the prior. */
static void add_up(struct ledger *ledger, size_t row, double *energies_j)
{
    const struct kj_model *model = ledger->model;
    size_t columns = model->problem->column_count, slots = model->slot_count;
    double *left_j = ledger->left_j + row * slots, *slot_s = KJ_NEW(double, slots);
    double common_w = value_of(ledger, row, kj_idle_index(model)) + following_doubt_w(ledger, row);
    double additivity = value_of(ledger, row, kj_linear_count(model) + KJ_ADDITIVITY);
    for (size_t i = 0; i < columns; i++) {
        struct kj_exposure time = model->exposures[i];
        size_t slot = model->slot_of_column[i];
        double own_j = 0;
        if (model->column_of_slot[slot] != i && row + 1 < ledger->rows)
            own_j = ledger->explanation->kernel_prior.sd * kj_random_normal(&ledger->seed) *
                    time.shared_s;
        energies_j[i] =
            common_w * time.shared_s + own_j +
            extra_w(ledger, row, i) * (time.shared_s + additivity * (time.busy_s - time.shared_s));
        left_j[slot] -= own_j;
        slot_s[slot] += time.shared_s;
    }
    for (size_t i = 0; i < columns; i++) {
        size_t slot = model->slot_of_column[i];
        double time_s = model->exposures[i].shared_s;
        energies_j[i] = time_s > 0 ? energies_j[i] + left_j[slot] * time_s / slot_s[slot] : 0;
    }
    free(slot_s);
}

/* How much of the readings that see a column is that column's, on average. */
static double purity_of(const struct ledger *ledger, size_t column)
{
    const struct kj_equations *equations = ledger->equations;
    size_t slot = ledger->model->slot_of_column[column];
    const double *seen = equations->coarse + slot;
    int groups = (int)equations->group_count, stride = (int)equations->size + 1;
    if (ledger->model->column_of_slot[slot] != column)
        return 0;
    return fmin(1, cblas_ddot(groups, seen, stride, seen, stride) /
                       fmax(2, cblas_dasum(groups, seen, stride)));
}

static struct kj_column_fit finish_column(struct ledger *ledger, size_t column, double energy_j,
                                          struct kj_fit *fit)
{
    double purity = purity_of(ledger, column), watts = extra_w(ledger, fit->draw_count, column);
    double doubt_j =
        hypot(LINEARITY_DOUBT * energy_j,
              OWN_DOUBT * (1 - purity) * watts * ledger->model->exposures[column].shared_s);
    for (size_t draw = 0; draw < fit->draw_count; draw++)
        fit->draws[draw * ledger->model->problem->column_count + column] +=
            doubt_j * kj_random_normal(&ledger->seed);
    return (struct kj_column_fit){.power_w = fit->idle_w + watts,
                                  .energy_j = energy_j,
                                  .resolved = purity >= RESOLVED_PURITY};
}

static double spread_of(const struct ledger *ledger, size_t unknown)
{
    double mean = value_of(ledger, ledger->rows - 1, unknown), squares = 0;
    for (size_t row = 0; row + 1 < ledger->rows; row++)
        squares += kj_square(value_of(ledger, row, unknown) - mean);
    return sqrt(squares / (double)(ledger->rows - 1));
}

static void describe_rest(const struct ledger *ledger, struct kj_fit *fit)
{
    const struct kj_model *model = ledger->model;
    const struct kj_fit_problem *problem = model->problem;
    size_t mean = ledger->rows - 1;
    double counted_s = kj_counted_s(problem, -INFINITY, INFINITY);
    double known_w =
        KNOWN_SHARE * fmax(counted_s > 0 ? problem->total_j / counted_s : 0, model->peak_w / 2);
    double busy_s = 0, overlap_s = 0;
    for (size_t i = 0; i < problem->column_count; i++) {
        busy_s += model->exposures[i].shared_s;
        overlap_s += model->exposures[i].busy_s - model->exposures[i].shared_s;
    }
    fit->idle_w = value_of(ledger, mean, kj_idle_index(model));
    fit->idle_known =
        model->rest_s > 1.5 * model->period_s && spread_of(ledger, kj_idle_index(model)) < known_w;
    for (size_t i = 0; i < problem->covariate_count; i++) {
        size_t unknown = kj_track_index(model, KJ_FIRST_COVARIATE + i);
        double watts = value_of(ledger, mean, unknown), sd_w = spread_of(ledger, unknown);
        const struct kj_track *track = &model->tracks[KJ_FIRST_COVARIATE + i];
        double amount = kj_track_integral(track, problem) +
                        track->following * (busy_s + track->stacking * overlap_s);
        double own_sd_w = sqrt(fmax(
            0, sd_w * sd_w - kj_square(COVARIATE_DOUBT * ledger->explanation->watts[unknown])));
        bool separable = 2 * own_sd_w * fabs(track->following) <= known_w;
        if (i < KJ_MOST_HOST_LOADS) {
            fit->response.host_w[i] = watts;
            fit->response.host_sd_w[i] = own_sd_w;
            fit->response.host_count = i + 1;
        }
        fit->covariates[i] = (struct kj_covariate_fit){watts, sd_w, watts * amount, separable};
    }
}

void kj_apportion(const struct kj_model *model, const struct kj_explanation *explanation,
                  const struct kj_survey *survey, const struct kj_alternatives *alternatives,
                  const double *foreign_w, struct kj_fit *fit)
{
    const struct kj_equations *equations = &survey->equations;
    struct ledger ledger = {.model = model,
                            .explanation = explanation,
                            .equations = equations,
                            .rows = fit->draw_count + 1,
                            .seed = 1};
    ledger.groups = describe_groups(&ledger, survey, foreign_w);
    ledger.steps = KJ_NEW(double, ledger.rows * equations->size);
    ledger.left_j = KJ_NEW(double, ledger.rows * model->slot_count);
    struct kj_posterior posterior;
    kj_posterior_spread(equations, &survey->prior,
                        kj_noise_inflation(model, equations, &survey->prior), &posterior);
    draw_steps(&ledger, &posterior);
    add_alternatives(&ledger, alternatives);
    kj_posterior_free(&posterior);
    bill_residuals(&ledger);
    describe_rest(&ledger, fit);

    size_t columns = model->problem->column_count;
    for (size_t row = 0; row < fit->draw_count; row++)
        add_up(&ledger, row, fit->draws + row * columns);
    double *energies_j = KJ_NEW(double, columns);
    add_up(&ledger, fit->draw_count, energies_j);
    for (size_t i = 0; i < columns; i++)
        fit->columns[i] = finish_column(&ledger, i, energies_j[i], fit);
    free(energies_j);
    free(ledger.left_j);
    free(ledger.steps);
    free(ledger.groups);
}
