#include "analysis/fit/sweep.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* How sharply a reading's time decides which snapshot is its last, as a share of their period. */
#define READ_OUT_BLUR 0.12
#define CREEP_S 0.12

enum { BATCH = 128, COMMON_OVERLAPS = 32 };

/* What a signal has left behind: its integral, and its value behind the lag. */
struct past {
    double area, lagged;
};

struct signal {
    double level;
    struct past past;
};

/* What a step of one watt and an impulse of one joule at an edge come to. */
struct edge {
    struct past unit, impulse;
};

/* The exponential of a rising series, mostly by a short polynomial from an earlier value. */
struct fader {
    double anchor, value;
};

struct cursor {
    size_t next;
    long running;
    double now_s, faded;
    struct past unit;
    struct fader fader;
    struct kj_warp_step step;
    struct signal *signals;
};

struct kj_sweep {
    const struct kj_model *model;
    const struct kj_edges *edges;
    const double *heights; /* per column and signal; NULL for one signal per slot */
    const double *end_j;   /* with one signal: the impulse at each code of edge; or NULL */
    double delay_s, lag_s, window_s, creep, additivity;
    double rate, weights[COMMON_OVERLAPS];
    size_t width, reading;
    struct cursor head, tail; /* the two ends of a reading's window */
    double *crept;            /* per signal */
    bool warped;
    struct kj_warp warp, read_out;
};

static double weigh_overlap(double additivity, long running)
{
    return running < 2 ? 1 : additivity + (1 - additivity) / (double)running;
}

static struct kj_sweep *start(const struct kj_model *model,
                              const struct kj_explanation *explanation,
                              const struct kj_edges *edges, const double *heights, size_t width)
{
    const double *shape = explanation->shape;
    struct kj_sweep *sweep = KJ_NEW(struct kj_sweep, 1);
    sweep->model = model;
    sweep->edges = edges;
    sweep->heights = heights;
    sweep->width = width;
    sweep->delay_s = shape[KJ_DELAY];
    sweep->lag_s = shape[KJ_LAG];
    sweep->window_s = shape[KJ_WINDOW];
    sweep->creep = shape[KJ_CREEP];
    sweep->crept = KJ_NEW(double, width);
    bool launches = edges == &model->edges;
    sweep->additivity = launches ? shape[KJ_ADDITIVITY] : 1;
    sweep->rate = 1 / (sweep->lag_s + 1e-12);
    for (long i = 0; i < COMMON_OVERLAPS; i++)
        sweep->weights[i] = weigh_overlap(sweep->additivity, i);
    double dawn_s = fmin(edges->count ? edges->times[0] : INFINITY, model->readings[0].time_s);
    sweep->head = (struct cursor){
        .now_s = dawn_s - 100, .step = KJ_NO_WARP_STEP, .signals = KJ_NEW(struct signal, width)};
    sweep->tail = (struct cursor){
        .now_s = dawn_s - 100, .step = KJ_NO_WARP_STEP, .signals = KJ_NEW(struct signal, width)};
    const struct kj_converter *converter = &explanation->converter;
    sweep->warped = launches && converter->hz > 0;
    if (sweep->warped) {
        kj_warp_init(&sweep->warp, converter, shape[KJ_SNAPSHOT], shape[KJ_SMOOTHING],
                     shape[KJ_SMOOTHED]);
        kj_warp_init(&sweep->read_out, converter, READ_OUT_BLUR / converter->hz, 0, 0);
    }
    return sweep;
}

void kj_sweep_free(struct kj_sweep *sweep)
{
    free(sweep->head.signals);
    free(sweep->tail.signals);
    free(sweep->crept);
    free(sweep);
}

static inline double fade(struct fader *fader, double exponent)
{
    double x = exponent - fader->anchor;
    if (x < 0.07)
        return fader->value * (1 + x + x * x * (1.0 / 2 + x * (1.0 / 6) + x * x * (1.0 / 24)));
    *fader = (struct fader){exponent, exponent > -30 ? exp(exponent) : 0};
    return fader->value;
}

static inline double overlap_weight(const struct kj_sweep *sweep, long running)
{
    if (running < COMMON_OVERLAPS)
        return sweep->weights[running];
    return weigh_overlap(sweep->additivity, running);
}

/* Works out the next edges before `to_s`, and returns how many. `unit` follows a signal that is on
 * from the cursor's time; an edge adds or takes away the rest of it, and so costs the same however
 * many launches overlap. */
static size_t gather(const struct kj_sweep *sweep, struct cursor *cursor, double to_s,
                     struct edge *restrict batch)
{
    const double *times = sweep->edges->times + cursor->next;
    const uint32_t *codes = sweep->edges->codes + cursor->next;
    size_t most = sweep->edges->count - cursor->next, count = 0;
    double rate = sweep->rate, impulse_rate = fmin(rate, 1e6); /* without a lag it is infinite */
    struct cursor at = *cursor;
    for (; count < BATCH && count < most; count++) {
        double time_s = times[count], pace = 1;
        if (sweep->warped)
            time_s = kj_warp_time(&sweep->warp, &at.step, time_s, &pace);
        if (time_s >= to_s)
            break;
        double faded = fade(&at.fader, (time_s - to_s) * rate),
               weight = overlap_weight(sweep, at.running);
        at.unit.area += weight * (time_s - at.now_s);
        at.unit.lagged += weight * (faded - at.faded);
        at.now_s = time_s;
        at.faded = faded;
        at.running += 1 - 2 * (long)(codes[count] & 1);
        batch[count] =
            (struct edge){at.unit, {weight * pace, weight * pace * impulse_rate * faded}};
    }
    at.next += count;
    *cursor = at;
    return count;
}

static inline void shift(struct signal *signal, double change, struct past unit)
{
    signal->level += change;
    signal->past.area -= change * unit.area;
    signal->past.lagged -= change * unit.lagged;
}

static inline void strike(struct signal *signal, double height, struct past impulse)
{
    signal->past.area += height * impulse.area;
    signal->past.lagged += height * impulse.lagged;
}

static const double signs[] = {1, -1};

static void apply_to_slots(const struct kj_model *model, const uint32_t *codes,
                           const struct edge *batch, size_t count, struct signal *restrict signals)
{
    for (size_t i = 0; i < count; i++) {
        size_t column = codes[i] / 2, end = codes[i] & 1, slot = model->slot_of_column[column];
        shift(&signals[slot], signs[end], batch[i].unit);
        if (slot < model->shaped_count)
            strike(&signals[kj_end_index(model, slot, end)], model->lengths[column].end_s,
                   batch[i].impulse);
    }
}

static void apply_to_mixtures(const struct kj_sweep *sweep, const uint32_t *codes,
                              const struct edge *batch, size_t count, struct signal *signals)
{
    for (size_t mixture = 0; mixture < sweep->width; mixture++) {
        struct signal signal = signals[mixture];
        for (size_t i = 0; i < count; i++)
            shift(&signal,
                  signs[codes[i] & 1] * sweep->heights[codes[i] / 2 * sweep->width + mixture],
                  batch[i].unit);
        for (size_t i = 0; sweep->end_j && i < count; i++)
            strike(&signal, sweep->end_j[codes[i]], batch[i].impulse);
        signals[mixture] = signal;
    }
}

static void advance(const struct kj_sweep *sweep, struct cursor *cursor, double to_s)
{
    if (to_s <= cursor->now_s)
        return;
    struct signal *signals = cursor->signals;
    cursor->unit = (struct past){0};
    cursor->fader = (struct fader){-INFINITY, 0};
    cursor->faded = fade(&cursor->fader, (cursor->now_s - to_s) * sweep->rate);
    for (size_t i = 0; i < sweep->width; i++) /* subnormal numbers are slow */
        signals[i].past.lagged *= fabs(signals[i].past.lagged) > 1e-30 ? cursor->faded : 0;
    for (size_t count = BATCH; count == BATCH;) {
        struct edge batch[BATCH];
        const uint32_t *codes = sweep->edges->codes + cursor->next;
        count = gather(sweep, cursor, to_s, batch);
        if (sweep->heights)
            apply_to_mixtures(sweep, codes, batch, count, signals);
        else
            apply_to_slots(sweep->model, codes, batch, count, signals);
    }
    double weight = overlap_weight(sweep, cursor->running);
    struct past unit = {cursor->unit.area + weight * (to_s - cursor->now_s),
                        cursor->unit.lagged + weight * (1 - cursor->faded)};
    for (size_t i = 0; i < sweep->width; i++)
        strike(&signals[i], signals[i].level, unit);
    cursor->now_s = to_s;
}

static void respond(struct kj_sweep *sweep, const struct kj_power_reading *reading, double *row)
{
    const struct signal *head = sweep->head.signals, *tail = sweep->tail.signals;
    /* A span and a window in a row act like one window with the same centre and variance. */
    double width_s = sqrt(reading->span_s * reading->span_s + sweep->window_s * sweep->window_s);
    double to_s =
        reading->time_s - sweep->delay_s - (reading->span_s + sweep->window_s - width_s) / 2;
    double pace;
    if (sweep->warped)
        to_s = kj_warp_time(&sweep->read_out, &KJ_NO_WARP_STEP, to_s, &pace);
    advance(sweep, &sweep->head, to_s);
    if (width_s > 1e-6) {
        advance(sweep, &sweep->tail, to_s - width_s);
        width_s = sweep->head.now_s - sweep->tail.now_s;
    }
    if (width_s <= 1e-6) {
        for (size_t i = 0; i < sweep->width; i++)
            row[i] = head[i].past.lagged;
        return;
    }
    double lag_s = sweep->lag_s, per_s = 1 / width_s;
    for (size_t i = 0; i < sweep->width; i++)
        row[i] = (head[i].past.area - tail[i].past.area -
                  lag_s * (head[i].past.lagged - tail[i].past.lagged)) *
                 per_s;
}

void kj_sweep_next(struct kj_sweep *sweep, double *row)
{
    const struct kj_power_reading *reading = &sweep->model->readings[sweep->reading++];
    respond(sweep, reading, row);
    if (sweep->creep == 0)
        return;
    double step_s = sweep->reading > 1 ? reading->time_s - reading[-1].time_s : INFINITY;
    double pace = 1 / (1 + (CREEP_S + 2 * sweep->model->period_s) / step_s);
    for (size_t i = 0; i < sweep->width; i++) {
        sweep->crept[i] += pace * (row[i] - sweep->crept[i]) + KJ_NOT_SUBNORMAL;
        row[i] += sweep->creep * (sweep->crept[i] - row[i]);
    }
}

struct kj_sweep *kj_sweep_slots(const struct kj_model *model,
                                const struct kj_explanation *explanation)
{
    return start(model, explanation, &model->edges, NULL, kj_idle_index(model));
}

struct kj_sweep *kj_sweep_mixtures(const struct kj_model *model,
                                   const struct kj_explanation *explanation,
                                   const struct kj_mixtures *mixtures)
{
    return start(model, explanation, &model->edges, mixtures->watts, mixtures->count);
}

static void run_through(struct kj_sweep *sweep, double *values)
{
    for (size_t i = 0; i < sweep->model->count; i++) {
        double value = 0;
        kj_sweep_next(sweep, &value);
        values[i] += value;
    }
    kj_sweep_free(sweep);
}

void kj_sweep_kernels(const struct kj_model *model, const struct kj_explanation *explanation,
                      double *watts)
{
    size_t columns = model->problem->column_count;
    double *heights = KJ_NEW(double, columns), *end_j = KJ_NEW(double, 2 * columns);
    for (size_t i = 0; i < columns; i++) {
        size_t slot = model->slot_of_column[i];
        heights[i] = explanation->watts[slot];
        for (size_t end = 0; slot < model->shaped_count && end < 2; end++)
            end_j[2 * i + end] =
                explanation->watts[kj_end_index(model, slot, end)] * model->lengths[i].end_s;
    }
    struct kj_sweep *sweep = start(model, explanation, &model->edges, heights, 1);
    sweep->end_j = end_j;
    run_through(sweep, watts);
    free(end_j);
    free(heights);
}

void kj_sweep_track(const struct kj_model *model, const struct kj_explanation *explanation,
                    const struct kj_track *track, double *values)
{
    run_through(start(model, explanation, &track->edges, track->changes, 1), values);
    if (track->following == 0)
        return;
    struct kj_explanation stacked = *explanation;
    if (!track->mimics_kernels)
        stacked.shape[KJ_ADDITIVITY] = track->stacking;
    double *heights = KJ_NEW(double, model->problem->column_count);
    for (size_t i = 0; i < model->problem->column_count; i++)
        heights[i] = track->following;
    run_through(start(model, &stacked, &model->edges, heights, 1), values);
    free(heights);
}

struct kj_time_range kj_reading_range(const struct kj_model *model,
                                      const struct kj_explanation *explanation, size_t reading)
{
    const struct kj_power_reading *at = &model->readings[reading];
    const double *shape = explanation->shape;
    double time_s = at->time_s - shape[KJ_DELAY] - shape[KJ_LAG] - shape[KJ_WINDOW] / 2;
    if (at->span_s > 0)
        return (struct kj_time_range){time_s - at->span_s, time_s};
    double before_s = reading ? at->time_s - at[-1].time_s : model->period_s;
    double after_s = reading + 1 < model->count ? at[1].time_s - at->time_s : model->period_s;
    return (struct kj_time_range){time_s - fmin(before_s, 3 * model->period_s) / 2,
                                  time_s + fmin(after_s, 3 * model->period_s) / 2};
}
