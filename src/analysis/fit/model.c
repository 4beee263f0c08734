#include "analysis/fit/model.h"

#include "analysis/fit/clock.h"
#include "analysis/fit/covariate.h"
#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Idle power just after the work is the best guide to that within it. */
#define AFTERGLOW_S 0.25
#define PRELUDE_S 0.6
#define AFTERMATH_S 2.5
enum { MOST_SHAPED = 24 };

size_t kj_family_count(const struct kj_fit_problem *problem)
{
    size_t count = 0;
    for (size_t i = 0; i < problem->column_count; i++)
        if (problem->columns[i].family >= count)
            count = (size_t)problem->columns[i].family + 1;
    return count;
}

struct ranked {
    double busy_s;
    size_t launches;
    uint32_t column;
};

static int busiest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->busy_s != b->busy_s)
        return a->busy_s < b->busy_s ? 1 : -1;
    return a->column > b->column ? 1 : -1;
}

/* Also measures their launches. */
static struct ranked *rank_columns(struct kj_model *model)
{
    size_t count = model->problem->column_count;
    struct ranked *ranks = KJ_NEW(struct ranked, count);
    for (size_t i = 0; i < model->edges.count; i++) {
        uint32_t code = model->edges.codes[i];
        ranks[code / 2].busy_s +=
            (code & 1 ? 1 : -1) * (model->edges.times[i] - model->edges.times[0]);
        ranks[code / 2].launches += code & 1;
    }
    model->lengths = KJ_NEW(struct kj_launch_length, count);
    for (uint32_t i = 0; i < count; i++) {
        ranks[i].column = i;
        double mean_s = fmax(ranks[i].busy_s / fmax(1, (double)ranks[i].launches), 1e-9);
        double end_s = fmin(mean_s, 2 * model->period_s);
        model->lengths[i] = (struct kj_launch_length){mean_s, end_s, end_s / mean_s};
    }
    qsort(ranks, count, sizeof *ranks, busiest_first);
    return ranks;
}

/* The busiest columns get a slot each. The rest join one of their family, or else the last. */
static void assign_slots(struct kj_model *model, size_t most_slots)
{
    const struct kj_fit_problem *problem = model->problem;
    struct ranked *ranks = rank_columns(model);
    model->slot_count = problem->column_count < most_slots ? problem->column_count : most_slots;
    model->shaped_count = model->slot_count < MOST_SHAPED ? model->slot_count : MOST_SHAPED;
    model->slot_of_column = KJ_NEW(uint32_t, problem->column_count);
    model->column_of_slot = KJ_NEW(uint32_t, model->slot_count);
    uint32_t *slots_from_end = KJ_NEW(uint32_t, kj_family_count(problem));
    for (size_t i = 0; i < problem->column_count; i++) {
        uint32_t column = ranks[i].column, last = (uint32_t)model->slot_count - 1;
        uint32_t *from_end = &slots_from_end[problem->columns[column].family];
        if (i <= last) {
            model->column_of_slot[i] = column;
            *from_end = last - (uint32_t)i;
        }
        model->slot_of_column[column] = last - *from_end;
    }
    free(slots_from_end);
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
    for (size_t i = 0; i < model->count; i++)
        values[i] = fabs(readings[i].watts);
    model->low_w = kj_quantile(values, model->count, 0.03);
    model->peak_w = kj_quantile(values, model->count, 0.995);
    if (model->peak_w <= 0)
        model->peak_w = kj_quantile(values, model->count, 1);
    if (model->peak_w <= 0) /* every reading is 0, so any small scale serves */
        model->peak_w = 1e-9;
    free(values);
}

/* 1 before one time and after another, either of which may be NAN. */
static struct kj_track track_outside(const struct kj_model *model, double from_s, double to_s)
{
    struct kj_track track = kj_track_reserve(3);
    if (model->edges.count && !isnan(from_s)) {
        kj_track_change(&track, fmin(from_s, model->readings[0].time_s) - KJ_MEMORY_S, 1);
        kj_track_change(&track, from_s, -1);
    }
    if (model->edges.count && !isnan(to_s))
        kj_track_change(&track, to_s, 1);
    return track;
}

static void add_tracks(struct kj_model *model)
{
    const struct kj_fit_problem *problem = model->problem;
    struct kj_time_range context = problem->context;
    const struct kj_edges *edges = &model->edges;
    double first_s = edges->count ? edges->times[0] : NAN,
           last_s = edges->count ? edges->times[edges->count - 1] : NAN;
    model->track_count = KJ_FIRST_COVARIATE + problem->covariate_count;
    model->tracks = KJ_NEW(struct kj_track, model->track_count);
    model->tracks[KJ_OUTSIDE_CONTEXT] =
        track_outside(model, context.from_s > first_s ? first_s : context.from_s,
                      context.to_s < last_s ? last_s : context.to_s);
    model->tracks[KJ_BEFORE_WORK] = track_outside(model, first_s, NAN);
    model->tracks[KJ_AFTER_WORK] =
        track_outside(model, NAN, last_s + AFTERGLOW_S + 2 * model->period_s);
    for (size_t i = 0; i < problem->covariate_count; i++)
        model->tracks[KJ_FIRST_COVARIATE + i] =
            kj_track_of_covariate(&problem->covariates[i], edges);
}

/* Far from the work, and outside its context, a device idles in other states. Covariates are
 * learned best just there. */
static struct kj_time_range relevant_range(const struct kj_model *model)
{
    const struct kj_fit_problem *problem = model->problem;
    if (problem->covariate_count || !model->edges.count)
        return (struct kj_time_range){-INFINITY, INFINITY};
    struct kj_time_range work = kj_work_seen(model);
    double margin_s = 10 * model->period_s;
    return (struct kj_time_range){
        fmax(work.from_s - PRELUDE_S - margin_s, isnan(problem->context.from_s)
                                                     ? -INFINITY
                                                     : fmin(problem->context.from_s, work.from_s)),
        work.to_s + AFTERMATH_S + margin_s};
}

/* Whether the work ever fills half the time between two readings. */
static bool fills_a_period(const struct kj_model *model)
{
    const struct kj_edges *edges = &model->edges;
    double backlog_s = 0; /* grows while launches run, and drains between them */
    long running = 0;
    for (size_t i = 0; i < edges->count && backlog_s < model->period_s / 2; i++) {
        if (i)
            backlog_s =
                fmax(0, backlog_s + (running ? 1 : -0.3) * (edges->times[i] - edges->times[i - 1]));
        running += edges->codes[i] & 1 ? -1 : 1;
    }
    return backlog_s >= model->period_s / 2;
}

static double time_at_rest_s(const struct kj_model *model)
{
    const struct kj_edges *edges = &model->edges;
    const struct kj_power_reading *first = model->readings;
    double from_s = first->time_s - first->span_s, to_s = first[model->count - 1].time_s,
           rest_s = to_s - from_s;
    long running = 0;
    for (size_t i = 0; i < edges->count; i++) {
        if (running)
            rest_s -= kj_clamp(edges->times[i], from_s, to_s) -
                      kj_clamp(edges->times[i - 1], from_s, to_s);
        running += edges->codes[i] & 1 ? -1 : 1;
    }
    return rest_s;
}

void kj_model_time_readings(struct kj_model *model, bool on_clock)
{
    memcpy(model->readings, model->problem->readings, model->count * sizeof *model->readings);
    model->on_clock = on_clock;
    if (on_clock)
        kj_snap_to_clock(model->readings, model->count, model->late_s);
}

void kj_model_init(struct kj_model *model, const struct kj_fit_problem *problem, size_t most_slots)
{
    *model = (struct kj_model){.problem = problem, .count = problem->reading_count};
    describe_readings(model);
    model->late_s = kj_lateness_s(problem->readings, model->count, model->period_s);
    model->readings = KJ_NEW(struct kj_power_reading, model->count);
    kj_model_time_readings(model, true);
    model->edges = kj_edges_of_launches(problem);
    model->exposures = kj_edges_exposures(&model->edges, problem);
    for (size_t i = 0; i < problem->column_count; i++)
        model->overlaps |= model->exposures[i].shared_s < 0.99 * model->exposures[i].busy_s;
    assign_slots(model, most_slots);
    add_tracks(model);
    model->relevant = relevant_range(model);
    model->rest_s = time_at_rest_s(model);
    model->loaded = model->peak_w > 2.5 * model->low_w && fills_a_period(model);
}

void kj_model_free(struct kj_model *model)
{
    for (size_t i = 0; i < model->track_count; i++)
        kj_track_free(&model->tracks[i]);
    free(model->tracks);
    free(model->column_of_slot);
    free(model->slot_of_column);
    free(model->exposures);
    free(model->lengths);
    kj_edges_free(&model->edges);
    free(model->late_s);
    free(model->readings);
}

struct kj_time_range kj_work_seen(const struct kj_model *model)
{
    const struct kj_edges *edges = &model->edges;
    double from_s = model->readings[0].time_s, to_s = model->readings[model->count - 1].time_s;
    if (!edges->count)
        return (struct kj_time_range){from_s, from_s};
    return (struct kj_time_range){kj_clamp(edges->times[0], from_s, to_s),
                                  kj_clamp(edges->times[edges->count - 1], from_s, to_s)};
}

struct kj_explanation kj_explanation_copy(const struct kj_model *model,
                                          const struct kj_explanation *explanation)
{
    struct kj_explanation copy = *explanation;
    copy.watts = kj_copy_numbers(explanation->watts, kj_linear_count(model));
    copy.converter = kj_converter_copy(&explanation->converter);
    return copy;
}

void kj_explanation_free(struct kj_explanation *explanation)
{
    free(explanation->watts);
    free(explanation->converter.phases);
}

double kj_extra_w(const struct kj_model *model, const double *watts, size_t column)
{
    size_t slot = model->slot_of_column[column];
    if (slot >= model->shaped_count)
        return watts[slot];
    const double *ends = watts + kj_end_index(model, slot, 0);
    return watts[slot] + (ends[0] + ends[1]) * model->lengths[column].end_share;
}
