#include "analysis/fit/sweep.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* How sharply a reading's time decides which snapshot is its last, as a share of their period. */
#define READ_OUT_BLUR 0.12

/* One signal at one moment. */
struct signal {
    double level, area, lagged;
};

struct cursor {
    size_t next;
    long running;
    double now_s;
    struct signal *signals;
};

struct kj_sweep {
    const struct kj_model *model;
    const struct kj_edges *edges;
    const double *heights; /* per column and signal; NULL for one signal per slot */
    const double *end_j;   /* with one signal: the impulse at each code of edge; or NULL */
    double delay_s, lag_s, window_s, additivity;
    size_t width, reading;
    struct cursor head, tail; /* the two ends of a reading's window */
    bool warped;
    struct kj_warp warp, read_out;
};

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
    bool launches = edges == &model->edges;
    sweep->additivity = launches ? shape[KJ_ADDITIVITY] : 1;
    double dawn_s = fmin(edges->count ? edges->times[0] : INFINITY, model->readings[0].time_s);
    sweep->head = (struct cursor){.now_s = dawn_s - 100, .signals = KJ_NEW(struct signal, width)};
    sweep->tail = (struct cursor){.now_s = dawn_s - 100, .signals = KJ_NEW(struct signal, width)};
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
    free(sweep);
}

/* The exponential of a rising series, mostly by a short polynomial from an earlier value. */
struct fader {
    double anchor, value;
};

static inline double fade(struct fader *fader, double exponent)
{
    double x = exponent - fader->anchor;
    if (x < 0.12)
        return fader->value *
               (1 + x + x * x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24 + x / 120))));
    *fader = (struct fader){exponent, exponent > -30 ? exp(exponent) : 0};
    return fader->value;
}

static inline double overlap_weight(const struct kj_sweep *sweep, long running)
{
    return running < 2 ? 1 : sweep->additivity + (1 - sweep->additivity) / (double)running;
}

static inline void shift(struct signal *signal, double change, const struct signal *unit)
{
    signal->level += change;
    signal->area -= change * unit->area;
    signal->lagged -= change * unit->lagged;
}

static inline void strike(struct signal *signal, double height, const struct signal *impulse)
{
    signal->area += height * impulse->area;
    signal->lagged += height * impulse->lagged;
}

static inline void apply_edge(const struct kj_sweep *sweep, uint32_t code,
                              const struct signal *unit, const struct signal *impulse,
                              struct signal *signals)
{
    const struct kj_model *model = sweep->model;
    double sign = 1 - 2 * (double)(code & 1);
    if (sweep->end_j) {
        shift(signals, sign * sweep->heights[code / 2], unit);
        strike(signals, sweep->end_j[code], impulse);
    } else if (sweep->heights) {
        const double *heights = sweep->heights + code / 2 * sweep->width;
        for (size_t i = 0; i < sweep->width; i++)
            shift(&signals[i], sign * heights[i], unit);
    } else {
        size_t slot = model->slot_of_column[code / 2];
        shift(&signals[slot], sign, unit);
        if (slot < model->shaped_count)
            strike(&signals[kj_end_index(model, slot, code & 1)], model->lengths[code / 2].end_s,
                   impulse);
    }
}

/* `unit` follows a signal that is on from the cursor's time. An edge adds or takes away the rest of
 * it, and so costs the same however many launches overlap. */
static void advance(const struct kj_sweep *sweep, struct cursor *cursor, double to_s)
{
    if (to_s <= cursor->now_s)
        return;
    const struct kj_edges *edges = sweep->edges;
    struct signal *signals = cursor->signals, unit = {0};
    struct fader fader = {-INFINITY, 0};
    double rate = 1 / (sweep->lag_s + 1e-12), last_s = cursor->now_s;
    double impulse_rate = fmin(rate, 1e6); /* without a lag, one would be infinite */
    double last_fade = fade(&fader, (last_s - to_s) * rate);
    for (size_t i = 0; i < sweep->width; i++) /* subnormal numbers are slow */
        signals[i].lagged = fabs(signals[i].lagged) > 1e-30 ? signals[i].lagged * last_fade : 0;

    size_t next = cursor->next;
    long running = cursor->running;
    for (; next < edges->count; next++) {
        double time_s = edges->times[next], pace = 1;
        if (sweep->warped)
            time_s = kj_warp_time(&sweep->warp, time_s, &pace);
        if (time_s >= to_s)
            break;
        double faded = fade(&fader, (time_s - to_s) * rate),
               weight = overlap_weight(sweep, running);
        unit.area += weight * (time_s - last_s);
        unit.lagged += weight * (faded - last_fade);
        last_s = time_s;
        last_fade = faded;
        struct signal impulse = {0, weight * pace, weight * pace * impulse_rate * faded};
        apply_edge(sweep, edges->codes[next], &unit, &impulse, signals);
        running += 1 - 2 * (long)(edges->codes[next] & 1);
    }
    unit.area += overlap_weight(sweep, running) * (to_s - last_s);
    unit.lagged += overlap_weight(sweep, running) * (1 - last_fade);
    for (size_t i = 0; i < sweep->width; i++) {
        signals[i].area += signals[i].level * unit.area;
        signals[i].lagged += signals[i].level * unit.lagged;
    }
    *cursor = (struct cursor){next, running, to_s, signals};
}

void kj_sweep_next(struct kj_sweep *sweep, double *row)
{
    const struct kj_power_reading *reading = &sweep->model->readings[sweep->reading++];
    const struct signal *head = sweep->head.signals, *tail = sweep->tail.signals;
    /* A span and a window in a row act like one window with the same centre and variance. */
    double width_s = sqrt(reading->span_s * reading->span_s + sweep->window_s * sweep->window_s);
    double to_s =
        reading->time_s - sweep->delay_s - (reading->span_s + sweep->window_s - width_s) / 2;
    double pace;
    if (sweep->warped)
        to_s = kj_warp_time(&sweep->read_out, to_s, &pace);
    advance(sweep, &sweep->head, to_s);
    if (width_s > 1e-6) {
        advance(sweep, &sweep->tail, to_s - width_s);
        width_s = sweep->head.now_s - sweep->tail.now_s;
    }
    if (width_s <= 1e-6) {
        for (size_t i = 0; i < sweep->width; i++)
            row[i] = head[i].lagged;
        return;
    }
    double lag_s = sweep->lag_s, per_s = 1 / width_s;
    for (size_t i = 0; i < sweep->width; i++)
        row[i] = (head[i].area - tail[i].area - lag_s * (head[i].lagged - tail[i].lagged)) * per_s;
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
    for (size_t i = 0; i < sweep->model->count; i++)
        kj_sweep_next(sweep, &values[i]);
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
                    size_t track, double *values)
{
    run_through(
        start(model, explanation, &model->tracks[track].edges, model->tracks[track].changes, 1),
        values);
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
