#include "analysis/fit/model.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

struct ranked {
    double busy_s;
    uint32_t column;
};

static int busiest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->busy_s != b->busy_s)
        return a->busy_s < b->busy_s ? 1 : -1;
    return a->column > b->column ? 1 : -1;
}

static struct ranked *rank_columns(const struct kj_model *model)
{
    size_t count = model->problem->column_count;
    struct ranked *ranks = KJ_NEW(struct ranked, count);
    for (uint32_t column = 0; column < count; column++)
        ranks[column].column = column;
    for (size_t i = 0; i < model->timeline.count; i++) {
        uint32_t code = model->timeline.codes[i];
        ranks[code / 2].busy_s +=
            (code & 1 ? 1 : -1) * (model->timeline.times[i] - model->times[0]);
    }
    qsort(ranks, count, sizeof *ranks, busiest_first);
    return ranks;
}

/* The busiest columns get a slot each, and the rest share the last. */
static void assign_slots(struct kj_model *model, size_t most_slots)
{
    size_t count = model->problem->column_count;
    struct ranked *ranks = rank_columns(model);
    model->slot_of_column = KJ_NEW(uint32_t, count);
    model->column_of_slot = KJ_NEW(uint32_t, most_slots);
    for (size_t i = 0; i < count; i++) {
        if (i < most_slots)
            model->column_of_slot[model->slot_count++] = ranks[i].column;
        model->slot_of_column[ranks[i].column] = (uint32_t)model->slot_count - 1;
    }
    free(ranks);
}

static void describe_readings(struct kj_model *model)
{
    const struct kj_power_reading *readings = model->problem->readings;
    double *values = KJ_NEW(double, model->count);
    size_t steps = 0;
    for (size_t i = 1; i < model->count; i++)
        if (readings[i].time_s > readings[i - 1].time_s)
            values[steps++] = readings[i].time_s - readings[i - 1].time_s;
    model->period_s = steps ? kj_quantile(values, steps, 0.5) : fmax(readings[0].span_s, 0.1);
    for (size_t i = 0; i < model->count; i++) {
        model->times[i] = readings[i].time_s;
        values[i] = fabs(readings[i].watts);
    }
    model->low_w = kj_quantile(values, model->count, 0.03);
    model->peak_w = kj_quantile(values, model->count, 0.995);
    if (model->peak_w <= 0)
        model->peak_w = kj_quantile(values, model->count, 1);
    if (model->peak_w <= 0) /* every reading is 0, so any small scale serves */
        model->peak_w = 1e-9;
    free(values);
}

static void add_tracks(struct kj_model *model)
{
    const struct kj_fit_problem *problem = model->problem;
    const struct kj_timeline *timeline = &model->timeline;
    double first_s = timeline->count ? timeline->times[0] : NAN;
    double last_s = timeline->count ? timeline->times[timeline->count - 1] : NAN;
    double dawn_s = model->times[0] - 100, dusk_s = model->times[model->count - 1] + 100;

    model->track_count = KJ_FIRST_COVARIATE + problem->covariate_count;
    model->tracks = KJ_NEW(struct kj_track, model->track_count);
    struct kj_reading context[] = {{fmin(problem->context.from_s, first_s), 1},
                                   {fmax(problem->context.to_s, last_s), 0},
                                   {dusk_s, 1}};
    size_t known = isnan(problem->context.from_s) ? 0 : isnan(problem->context.to_s) ? 2 : 3;
    model->tracks[KJ_OUTSIDE_CONTEXT] = kj_track_of_covariate(
        &(struct kj_covariate){.steps = context, .step_count = timeline->count ? known : 0});
    model->tracks[KJ_BEFORE_WORK] = kj_track_of_range(dawn_s, first_s);
    model->tracks[KJ_AFTER_WORK] = kj_track_of_range(last_s, dusk_s);
    for (size_t i = 0; i < problem->covariate_count; i++)
        model->tracks[KJ_FIRST_COVARIATE + i] = kj_track_of_covariate(&problem->covariates[i]);
}

void kj_model_init(struct kj_model *model, const struct kj_fit_problem *problem, size_t most_slots)
{
    *model = (struct kj_model){.problem = problem, .count = problem->reading_count};
    model->times = KJ_NEW(double, model->count);
    model->late_s = KJ_NEW(double, model->count);
    describe_readings(model);
    model->timeline = kj_timeline_of_launches(problem);
    model->exposures = kj_timeline_exposures(&model->timeline, problem);
    for (size_t i = 0; i < problem->column_count; i++)
        model->overlaps |= model->exposures[i].shared_s < 0.99 * model->exposures[i].busy_s;
    assign_slots(model, most_slots);
    add_tracks(model);
}

void kj_model_free(struct kj_model *model)
{
    for (size_t i = 0; i < model->track_count; i++)
        kj_track_free(&model->tracks[i]);
    free(model->tracks);
    free(model->column_of_slot);
    free(model->slot_of_column);
    free(model->exposures);
    kj_timeline_free(&model->timeline);
    free(model->late_s);
    free(model->times);
}
