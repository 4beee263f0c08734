#include "analysis/fit/energy.h"

#include "analysis/fit/numbers.h"
#include "analysis/fit/sweep.h"
#include "os/memory.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

enum { DRAWS = 400 };

void kj_attribute_energy(const struct kj_model *model, const struct kj_explanation *explanation,
                         const struct kj_survey *survey, struct kj_fit *fit)
{
    const struct kj_fit_problem *problem = model->problem;
    struct kj_posterior posterior;
    kj_posterior_spread(&survey->equations, &survey->prior, 1.5, &posterior);
    size_t columns = problem->column_count, idle = kj_idle_index(model);
    fit->draw_count = DRAWS;
    fit->draws = KJ_NEW(double, DRAWS *columns);
    double *x = KJ_NEW(double, posterior.size), sum_j = 0;
    uint64_t seed = 1;
    fit->idle_w = explanation->watts[idle] + posterior.step[idle];
    for (size_t d = 0; d <= DRAWS; d++) {
        for (size_t i = 0; i < posterior.size; i++)
            x[i] = d < DRAWS ? kj_random_normal(&seed) : 0;
        kj_factor_colour(posterior.factor, posterior.size, x);
        for (size_t i = 0; i < kj_linear_count(model); i++)
            x[i] += explanation->watts[i] + posterior.step[i];
        for (size_t c = 0; c < columns; c++) {
            struct kj_exposure e = model->exposures[c];
            double extra = fmax(x[model->slot_of_column[c]], 0);
            double above =
                extra * (e.shared_s + explanation->shape[KJ_ADDITIVITY] * (e.busy_s - e.shared_s));
            if (d < DRAWS)
                fit->draws[d * columns + c] = above + x[idle] * e.shared_s;
            else
                fit->columns[c] = (struct kj_column_fit){
                    extra + x[idle], above + x[idle] * e.shared_s, above, false};
        }
    }
    for (size_t c = 0; c < columns; c++)
        sum_j += fit->columns[c].energy_j;
    for (size_t c = 0; sum_j > problem->total_j && c < columns; c++)
        fit->columns[c].energy_j *= problem->total_j / sum_j;
    for (size_t i = 0; i < problem->covariate_count; i++) {
        double watts = x[kj_track_index(model, KJ_FIRST_COVARIATE + i)];
        fit->covariates[i] = (struct kj_covariate_fit){
            watts, NAN, watts * kj_track_integral(&model->tracks[KJ_FIRST_COVARIATE + i], problem),
            true};
    }
    free(x);
    kj_posterior_free(&posterior);
}
