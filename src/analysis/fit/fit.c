#include "analysis/fit/fit.h"

#include "analysis/fit/conclude.h"
#include "analysis/fit/excerpt.h"
#include "analysis/fit/lock.h"
#include "analysis/fit/numbers.h"
#include "analysis/fit/search.h"

#include <math.h>
#include <stdlib.h>

/* Bounds on the number of powers that are fitted apart. */
enum { SEARCH_SLOTS = 128, MOST_SLOTS = 1024 };
#define MOST_PRODUCTS 2.5e11 /* readings times slots squared */

/* Of the busy time. With more in shared slots, the search fits too roughly to weigh alternatives.
 */
#define MOST_POOLED_SHARE 0.2

static void report(const struct kj_fit_problem *problem, double done)
{
    if (problem->progress)
        problem->progress(problem->progress_context, done);
}

/* Whether any launch that the sensor sees comes within reach of its readings. */
static bool readings_meet_launches(const struct kj_fit_problem *problem)
{
    const struct kj_power_reading *first = problem->readings,
                                  *last = first + problem->reading_count - 1;
    bool any = false;
    for (size_t i = 0; i < problem->launch_count; i++) {
        const struct kj_launch *launch = &problem->launches[i];
        if (problem->column_of_kind[launch->kind] == KJ_NONE)
            continue;
        if (launch->start_s <= last->time_s && launch->end_s >= first->time_s - first->span_s)
            return true;
        any = true;
    }
    return !any;
}

static size_t slots_for(const struct kj_fit_problem *problem)
{
    double readings = (double)problem->reading_count;
    return (size_t)kj_clamp(fmin(readings / 2, sqrt(MOST_PRODUCTS / readings)), SEARCH_SLOTS,
                            MOST_SLOTS);
}

static double pooled_share(const struct kj_model *model)
{
    double all_s = 0, own_s = 0;
    for (size_t i = 0; i < model->problem->column_count; i++) {
        all_s += model->exposures[i].busy_s;
        own_s +=
            model->column_of_slot[model->slot_of_column[i]] == i ? model->exposures[i].busy_s : 0;
    }
    return all_s > own_s ? 1 - own_s / all_s : 0;
}

static void conclude_whole(const struct kj_fit_problem *problem, const struct kj_model *excerpt,
                           const struct kj_explanation *found,
                           const struct kj_alternatives *alternatives, struct kj_fit *fit)
{
    struct kj_model whole;
    kj_model_init(&whole, problem, slots_for(problem));
    kj_model_time_readings(&whole, excerpt->on_clock);
    report(problem, 0.3);
    struct kj_explanation best = kj_extend_explanation(excerpt, found, &whole);
    report(problem, 0.45);
    struct kj_survey survey;
    kj_refine(&whole, 1, &best, &survey);
    report(problem, 0.9);
    struct kj_alternatives linear = {0};
    if (!alternatives->count)
        linear = kj_linear_alternatives(&whole, &survey);
    kj_conclude(&whole, &best, &survey, linear.count ? &linear : alternatives, fit);
    kj_alternatives_free(&linear);
    kj_survey_free(&survey);
    kj_explanation_free(&best);
    kj_model_free(&whole);
}

bool kj_fit_power(const struct kj_fit_problem *problem, struct kj_fit *fit, struct kj_error *error)
{
    *fit = (struct kj_fit){0};
    if (!problem->reading_count)
        return KJ_FAIL(error, "the sensor gave no readings");
    if (!readings_meet_launches(problem))
        return KJ_FAIL(error, "none of them ran while the sensor gave readings");
    struct kj_fit_problem excerpt = kj_excerpt_of(problem);
    bool whole =
        excerpt.reading_count == problem->reading_count && problem->column_count <= SEARCH_SLOTS;
    struct kj_model model;
    struct kj_rivals rivals = {0};
    report(problem, 0);
    kj_model_init(&model, &excerpt, SEARCH_SLOTS);
    kj_search_response(&model, &rivals);
    report(problem, whole ? 0.3 : 0.1);
    kj_lock_converter(&model, &rivals);
    report(problem, whole ? 0.7 : 0.15);
    struct kj_survey survey;
    kj_survey_make(&model, &rivals.all[0], &survey);
    struct kj_alternatives alternatives = {0};
    if (pooled_share(&model) < MOST_POOLED_SHARE)
        alternatives = kj_alternatives_of(&model, &rivals, &survey);
    report(problem, whole ? 0.9 : 0.2);
    if (whole)
        kj_conclude(&model, &rivals.all[0], &survey, &alternatives, fit);
    else
        conclude_whole(problem, &model, &rivals.all[0], &alternatives, fit);
    kj_alternatives_free(&alternatives);
    kj_survey_free(&survey);
    kj_rivals_free(&rivals);
    kj_model_free(&model);
    report(problem, 1);
    return true;
}

void kj_fit_free(struct kj_fit *fit)
{
    free(fit->columns);
    free(fit->draws);
    free(fit->group_of_family);
    free(fit->covariates);
    free(fit->predicted_w);
    free(fit->unexplained);
    *fit = (struct kj_fit){0};
}
