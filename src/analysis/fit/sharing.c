/* Kernels are shared when the readings taught little about each, and they run at the same times. */
#include "analysis/fit/sharing.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

#define VAGUE_SHARE 0.3 /* of the prior's spread */
#define TOGETHER 0.8    /* cosine between two slots' activity as the sensor sees it */

static bool *find_vague(const struct kj_model *model, double prior_sd_w, const struct kj_fit *fit)
{
    const struct kj_fit_problem *problem = model->problem;
    size_t families = kj_family_count(problem), columns = problem->column_count;
    double *times_s = KJ_NEW(double, families), *squares = KJ_NEW(double, families);
    double *errors_j = KJ_NEW(double, families);
    for (size_t draw = 0; draw < fit->draw_count; draw++) {
        for (size_t i = 0; i < columns; i++)
            errors_j[problem->columns[i].family] +=
                fit->draws[draw * columns + i] - fit->columns[i].energy_j;
        for (size_t family = 0; family < families; family++) {
            squares[family] += kj_square(errors_j[family]) / (double)fit->draw_count;
            errors_j[family] = 0;
        }
    }
    for (size_t i = 0; i < columns; i++)
        times_s[problem->columns[i].family] += model->exposures[i].shared_s;
    bool *vague = KJ_NEW(bool, families);
    for (size_t family = 0; family < families; family++)
        vague[family] = sqrt(squares[family]) > VAGUE_SHARE * prior_sd_w * times_s[family];
    free(errors_j);
    free(squares);
    free(times_s);
    return vague;
}

static uint32_t leader_of(const uint32_t *groups, uint32_t family)
{
    while (groups[family] != KJ_NONE && groups[family] != family)
        family = groups[family];
    return family;
}

static void join(uint32_t *groups, uint32_t a, uint32_t b)
{
    a = leader_of(groups, a);
    b = leader_of(groups, b);
    if (a != b)
        groups[a] = groups[b] = a < b ? a : b;
}

void kj_find_shared(const struct kj_model *model, const struct kj_explanation *explanation,
                    const struct kj_equations *equations, struct kj_fit *fit)
{
    const struct kj_fit_problem *problem = model->problem;
    size_t families = kj_family_count(problem), slots = model->slot_count;
    uint32_t *groups = fit->group_of_family = KJ_NEW(uint32_t, families);
    for (size_t family = 0; family < families; family++)
        groups[family] = KJ_NONE;
    if (!slots)
        return;
    bool *vague = find_vague(model, explanation->kernel_prior.sd, fit);
    double *products = KJ_NEW(double, slots *slots);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)slots, (int)equations->group_count, 1,
                equations->coarse, (int)equations->size + 1, 0, products, (int)slots);
    for (size_t column = 0; column < problem->column_count; column++) {
        uint32_t family = problem->columns[column].family;
        size_t i = model->slot_of_column[column];
        for (size_t j = 0; vague[family] && j <= i; j++) {
            uint32_t other = problem->columns[model->column_of_slot[j]].family;
            if (vague[other] && products[i * slots + j] > TOGETHER * sqrt(products[i * slots + i] *
                                                                          products[j * slots + j]))
                join(groups, family, other);
        }
    }
    for (uint32_t family = 0; family < families; family++)
        if (groups[family] != KJ_NONE)
            groups[family] = leader_of(groups, family);
    free(products);
    free(vague);
}
