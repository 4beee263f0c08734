#include "analysis/fit/sweep.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* The signals at one moment: their levels, integrals and values behind the lag. */
struct cursor {
    size_t next;
    long running;
    double now_s;
    double *level, *area, *lagged;
};

struct kj_sweep {
    const struct kj_model *model;
    const double *shape;
    const struct kj_timeline *timeline;
    const uint32_t *slot_of_column; /* NULL sums all columns into one signal, */
    const double *height_of_column; /* each at this height */
    double additivity;
    size_t width, reading;
    struct cursor head, tail; /* the two ends of a reading's window */
};

static struct kj_sweep *start(struct kj_sweep plan)
{
    struct kj_sweep *sweep = KJ_NEW(struct kj_sweep, 1);
    *sweep = plan;
    struct cursor *cursors[] = {&sweep->head, &sweep->tail};
    for (size_t i = 0; i < KJ_COUNT(cursors); i++) {
        double *store = KJ_NEW(double, 3 * plan.width);
        *cursors[i] =
            (struct cursor){.now_s = fmin(plan.timeline->count ? plan.timeline->times[0] : INFINITY,
                                          plan.model->times[0]) -
                                     100,
                            .level = store,
                            .area = store + plan.width,
                            .lagged = store + 2 * plan.width};
    }
    return sweep;
}

void kj_sweep_free(struct kj_sweep *sweep)
{
    free(sweep->head.level);
    free(sweep->tail.level);
    free(sweep);
}

static double fade(double age)
{
    return age < 30 ? exp(-age) : 0;
}

static double overlap_weight(const struct kj_sweep *sweep, long running)
{
    return running < 2 ? 1 : sweep->additivity + (1 - sweep->additivity) / (double)running;
}

/* `area` and `lagged` follow a signal that is on from the cursor's time, so each edge costs the
 * same however many launches overlap. */
static void advance(const struct kj_sweep *sweep, struct cursor *cursor, double to_s)
{
    if (to_s <= cursor->now_s)
        return;
    const struct kj_timeline *timeline = sweep->timeline;
    double rate = 1 / fmax(sweep->shape[KJ_LAG], 1e-12);
    double last_s = cursor->now_s, last_fade = fade((to_s - last_s) * rate);
    for (size_t i = 0; i < sweep->width; i++)
        cursor->lagged[i] = fabs(cursor->lagged[i]) > 1e-30 ? cursor->lagged[i] * last_fade : 0;

    double area = 0, lagged = 0;
    size_t next = cursor->next;
    long running = cursor->running;
    for (; next < timeline->count; next++) {
        double time_s = timeline->times[next];
        if (time_s >= to_s)
            break;
        double faded = fade((to_s - time_s) * rate), weight = overlap_weight(sweep, running);
        area += weight * (time_s - last_s);
        lagged += weight * (faded - last_fade);
        last_s = time_s;
        last_fade = faded;

        uint32_t column = timeline->codes[next] / 2;
        int sign = timeline->codes[next] & 1 ? -1 : 1;
        size_t slot = sweep->slot_of_column ? sweep->slot_of_column[column] : 0;
        double change = sweep->slot_of_column ? sign : sign * sweep->height_of_column[column];
        cursor->level[slot] += change;
        cursor->area[slot] -= change * area;
        cursor->lagged[slot] -= change * lagged;
        running += sign;
    }
    area += overlap_weight(sweep, running) * (to_s - last_s);
    lagged += overlap_weight(sweep, running) * (1 - last_fade);
    for (size_t i = 0; i < sweep->width; i++) {
        cursor->area[i] += cursor->level[i] * area;
        cursor->lagged[i] += cursor->level[i] * lagged;
    }
    cursor->next = next;
    cursor->running = running;
    cursor->now_s = to_s;
}

void kj_sweep_next(struct kj_sweep *sweep, double *row)
{
    const struct kj_model *model = sweep->model;
    const struct cursor *head = &sweep->head, *tail = &sweep->tail;
    size_t reading = sweep->reading++;
    /* A span and a window in a row act like one window with the same centre and variance. */
    double span_s = model->problem->readings[reading].span_s, window_s = sweep->shape[KJ_WINDOW];
    double width_s = sqrt(span_s * span_s + window_s * window_s);
    double centre_s = model->times[reading] - sweep->shape[KJ_DELAY] - (span_s + window_s) / 2;
    advance(sweep, &sweep->head, centre_s + width_s / 2);
    if (width_s > 1e-6) {
        advance(sweep, &sweep->tail, centre_s - width_s / 2);
        width_s = head->now_s - tail->now_s;
    }
    if (width_s <= 1e-6) {
        for (size_t i = 0; i < sweep->width; i++)
            row[i] = head->lagged[i];
        return;
    }
    double lag_s = sweep->shape[KJ_LAG], per_s = 1 / width_s;
    for (size_t i = 0; i < sweep->width; i++)
        row[i] =
            (head->area[i] - tail->area[i] - lag_s * (head->lagged[i] - tail->lagged[i])) * per_s;
}

struct kj_sweep *kj_sweep_slots(const struct kj_model *model,
                                const struct kj_explanation *explanation)
{
    return start((struct kj_sweep){.model = model,
                                   .shape = explanation->shape,
                                   .timeline = &model->timeline,
                                   .slot_of_column = model->slot_of_column,
                                   .additivity = explanation->shape[KJ_ADDITIVITY],
                                   .width = model->slot_count});
}

static void sweep_one(struct kj_sweep plan, double *values)
{
    plan.width = 1;
    struct kj_sweep *sweep = start(plan);
    for (size_t i = 0; i < plan.model->count; i++)
        kj_sweep_next(sweep, &values[i]);
    kj_sweep_free(sweep);
}

void kj_sweep_kernels(const struct kj_model *model, const struct kj_explanation *explanation,
                      double *watts)
{
    double *heights = KJ_NEW(double, model->problem->column_count);
    for (size_t i = 0; i < model->problem->column_count; i++)
        heights[i] = explanation->watts[model->slot_of_column[i]];
    sweep_one((struct kj_sweep){.model = model,
                                .shape = explanation->shape,
                                .timeline = &model->timeline,
                                .height_of_column = heights,
                                .additivity = explanation->shape[KJ_ADDITIVITY]},
              watts);
    free(heights);
}

void kj_sweep_track(const struct kj_model *model, const struct kj_explanation *explanation,
                    size_t track, double *values)
{
    sweep_one((struct kj_sweep){.model = model,
                                .shape = explanation->shape,
                                .timeline = &model->tracks[track].edges,
                                .height_of_column = model->tracks[track].changes,
                                .additivity = 1},
              values);
}

double kj_reading_age_s(const struct kj_model *model, const struct kj_explanation *explanation,
                        size_t reading)
{
    const double *shape = explanation->shape;
    return shape[KJ_DELAY] + shape[KJ_LAG] +
           (shape[KJ_WINDOW] + model->problem->readings[reading].span_s) / 2;
}
