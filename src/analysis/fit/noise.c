/* A residual is the sum of: white noise, larger under load and where a time stamp is off while the
 * power moves; a fast wander, such as unseen detail leaves behind the lag; and slow drifts of idle
 * power and of everything above it, as heat and power caps cause. */
#include "analysis/fit/noise.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>

#define OUTLIER_Z2 12.0
#define MOST_DRIFT 0.035
#define FIRST_NOISE 0.02 /* of the peak power, until it is learned */
enum { FAST, IDLE, GAIN };
enum { CHUNK = 512, MOST_CHUNKS = 6 };

struct filter {
    const struct kj_model *model;
    const struct kj_prediction *prediction;
    double part[KJ_NOISE_PART_COUNT]; /* variances, but for the time */
    double floor_w2, slow_s;
    double step_s, keep_fast, keep_slow;
    double state[KJ_NOISE_STATES], covariance[KJ_NOISE_STATES][KJ_NOISE_STATES];
};

static struct filter make_filter(const struct kj_model *model, const double *noise,
                                 const struct kj_prediction *prediction)
{
    struct filter filter = {.model = model, .prediction = prediction, .step_s = INFINITY};
    for (size_t i = 0; i < KJ_NOISE_PART_COUNT; i++)
        filter.part[i] = exp(noise[i]);
    /* A few readings that fit well prove little. */
    filter.floor_w2 = kj_square(model->peak_w * (1e-4 + 0.1 / (double)model->count));
    filter.slow_s = fmax(4, 40 * model->period_s);
    return filter;
}

static double activity(const struct filter *filter, size_t reading)
{
    return fabs(filter->prediction->active_w[reading]) / filter->model->peak_w;
}

static bool is_relevant(const struct kj_model *model, size_t reading)
{
    double time_s = model->readings[reading].time_s;
    return time_s >= model->relevant.from_s && time_s <= model->relevant.to_s;
}

static double white_w2(const struct filter *filter, size_t reading)
{
    const double *part = filter->part, *slopes = filter->prediction->slopes;
    double slope = slopes ? slopes[KJ_DELAY * filter->model->count + reading] : 0;

    double other_state_w = is_relevant(filter->model, reading) ? 0 : filter->model->low_w;
    return filter->floor_w2 + other_state_w * other_state_w + part[KJ_WHITE] +
           part[KJ_WHITE_BUSY] * activity(filter, reading) + slope * slope * part[KJ_JITTER];
}

/* A stamp that is a little late is only that; one that is very late has a late value too. */
static double late_w2(const struct filter *filter, size_t reading)
{
    const struct kj_model *model = filter->model;
    double late_s = model->late_s[reading];
    if (reading && model->readings[reading].span_s > 0) /* a step has two stamps */
        late_s = fmax(late_s, model->late_s[reading - 1]);
    return filter->part[KJ_LATENESS] * kj_square(kj_square(late_s / model->period_s));
}

/* Moves the states on to a reading; an infinite step starts them afresh. */
static void project(struct filter *filter, size_t reading, double step_s, struct kj_whitening *out)
{
    if (!(fabs(step_s - filter->step_s) < 0.02 * step_s)) {
        filter->step_s = step_s;
        filter->keep_fast = exp(-step_s / filter->part[KJ_FAST_TIME]);
        filter->keep_slow = exp(-step_s / filter->slow_s);
    }
    double busy = activity(filter, reading);
    double variances[] = {filter->part[KJ_FAST] + filter->part[KJ_FAST_BUSY] * busy,
                          filter->part[KJ_IDLE_DRIFT], filter->part[KJ_GAIN_DRIFT]};
    *out = (struct kj_whitening){.keep = {filter->keep_fast, filter->keep_slow, filter->keep_slow},
                                 .load = {1, 1, busy}};
    for (size_t i = 0; i < KJ_NOISE_STATES; i++) {
        filter->state[i] *= out->keep[i];
        for (size_t j = 0; j < KJ_NOISE_STATES; j++)
            filter->covariance[i][j] *= out->keep[i] * out->keep[j];
        filter->covariance[i][i] += variances[i] * (1 - kj_square(out->keep[i]));
    }
    out->error_w2 = variances[FAST] * fmin((1 + out->keep[FAST]) / (1.001 - out->keep[FAST]), 5);
}

/* Takes in a reading. Returns its variance, and adds the rest of its cost. */
static double observe(struct filter *filter, size_t reading, struct kj_whitening *out, double *cost)
{
    double white = white_w2(filter, reading), late = late_w2(filter, reading);
    double variance = white + late;
    double surprise = filter->prediction->residual_w[reading], link[KJ_NOISE_STATES] = {0};
    for (size_t i = 0; i < KJ_NOISE_STATES; i++) {
        for (size_t j = 0; j < KJ_NOISE_STATES; j++)
            link[i] += filter->covariance[i][j] * out->load[j];
        variance += link[i] * out->load[i];
        surprise -= filter->state[i] * out->load[i];
    }
    double precision = 1 / variance, z2 = surprise * surprise * precision;
    if (z2 > OUTLIER_Z2) {
        precision *= OUTLIER_Z2 / z2;
        out->error_w2 += (z2 - OUTLIER_Z2) * variance;
        z2 = OUTLIER_Z2 * (1 + log(z2 / OUTLIER_Z2));
    }
    *cost += z2;
    for (size_t i = 0; i < KJ_NOISE_STATES; i++) {
        out->gain[i] = link[i] * precision;
        filter->state[i] += out->gain[i] * surprise;
        for (size_t j = 0; j < KJ_NOISE_STATES; j++)
            filter->covariance[i][j] -= out->gain[i] * link[j];
    }
    out->weight = precision;

    /* What a late step of a counter gains, the next one lacks. */
    out->trust = filter->model->readings[reading].span_s > 0 ? 1 : 1 - late / variance;
    out->error_w2 += white + late * kj_square(out->trust) / 2;
    return variance;
}

static double run(struct filter *filter, size_t first, size_t count, struct kj_whitening *steps)
{
    const struct kj_power_reading *readings = filter->model->readings;
    double cost = 0, product = 1, per_w2 = 1 / kj_square(filter->model->peak_w);
    for (size_t i = first; i < first + count; i++) {
        struct kj_whitening step;
        project(filter, i, i > first ? readings[i].time_s - readings[i - 1].time_s : INFINITY,
                &step);
        product *= observe(filter, i, &step, &cost) * per_w2;
        if (i % 16 == 0) { /* one logarithm serves many readings */
            cost += log(product);
            product = 1;
        }
        if (steps) {
            steps[i] = step;
            steps[i].weight = sqrt(step.weight);
        }
    }
    return cost + log(product);
}

/* Long runs are judged on stretches spread over them. */
static double sampled_cost(const struct kj_model *model, const double *noise,
                           const struct kj_prediction *prediction)
{
    struct filter filter = make_filter(model, noise, prediction);

    if (model->count <= (size_t)CHUNK * MOST_CHUNKS)
        return run(&filter, 0, model->count, NULL);
    double cost = 0;
    for (size_t i = 0; i < MOST_CHUNKS; i++)
        cost += run(&filter, (model->count - CHUNK) / (MOST_CHUNKS - 1) * i, CHUNK, NULL);
    return cost;
}

/* Gives every part a share of the residuals' variance. */
static void first_guess(const struct kj_model *model, const struct kj_prediction *prediction,
                        double *noise)
{
    double variance = kj_square(1e-4 * model->peak_w);
    for (size_t i = 0; i < model->count; i++)
        variance += kj_square(prediction->residual_w[i]) / (double)model->count;
    noise[KJ_WHITE_BUSY] = noise[KJ_FAST_BUSY] = log(variance / 2);
    noise[KJ_WHITE] = noise[KJ_GAIN_DRIFT] = log(variance / 10);
    noise[KJ_FAST] = noise[KJ_IDLE_DRIFT] = log(variance / 30);
    noise[KJ_JITTER] = 2 * log(0.01 * model->period_s);
    noise[KJ_LATENESS] = log(10 * variance);
    noise[KJ_FAST_TIME] = log(1.5 * model->period_s);
}

static struct kj_time_range allowed(const struct kj_model *model, size_t part)
{
    double period = log(model->period_s), peak = 2 * log(model->peak_w);
    switch (part) {
    case KJ_FAST_TIME:
        return (struct kj_time_range){period - 1, period + 3.5};
    case KJ_GAIN_DRIFT: /* a larger one could stand in for powers that are all too low */
        return (struct kj_time_range){peak - 20, peak + 2 * log(MOST_DRIFT)};
    case KJ_IDLE_DRIFT:
        return (struct kj_time_range){peak - 20,
                                      2 * log(MOST_DRIFT * (model->low_w + 0.2 * model->peak_w))};
    case KJ_JITTER:
        return (struct kj_time_range){2 * period - 16, 2 * period - 3};

    default:
        return (struct kj_time_range){peak - 20, peak};
    }
}

void kj_noise_learn(const struct kj_model *model, const struct kj_prediction *prediction,
                    struct kj_explanation *explanation)
{
    double *noise = explanation->noise;
    bool fresh = !explanation->noise_known;
    explanation->noise_known = true;
    if (fresh)
        first_guess(model, prediction, noise);
    for (size_t part = 0; part < KJ_NOISE_PART_COUNT; part++)
        noise[part] = kj_clamp(noise[part], allowed(model, part).from_s, allowed(model, part).to_s);
    double best = sampled_cost(model, noise, prediction);
    for (int pass = fresh ? 0 : 1; pass < 3; pass++) {
        for (size_t part = 0; part < KJ_NOISE_PART_COUNT; part++) {
            struct kj_time_range range = allowed(model, part);
            double step = -1.6 / (1 << pass);
            for (int tries = 0; tries < 12; tries++) {
                double before = noise[part];
                noise[part] = kj_clamp(before + step, range.from_s, range.to_s);
                double cost = sampled_cost(model, noise, prediction);
                if (cost < best - 0.3) {
                    best = cost;
                    continue;
                }
                noise[part] = before;
                if (tries)
                    break;
                step = -step;
            }
        }
    }
}

struct kj_whitener kj_whitener_make(const struct kj_model *model,
                                    const struct kj_explanation *explanation,
                                    const struct kj_prediction *prediction)
{
    struct kj_whitener whitener = {.steps = KJ_NEW(struct kj_whitening, model->count)};
    if (prediction) {
        struct filter filter = make_filter(model, explanation->noise, prediction);
        whitener.cost = run(&filter, 0, model->count, whitener.steps);
    } else {
        for (size_t i = 0; i < model->count; i++)
            whitener.steps[i].weight = (is_relevant(model, i) ? 1 : 0.1) /
                                       (FIRST_NOISE * model->peak_w) /
                                       (1 + kj_square(4 * model->late_s[i] / model->period_s));
    }
    return whitener;
}

void kj_whiten(const struct kj_whitening *step, double *row, size_t width, double *memory)
{
    struct kj_whitening s = *step;
    double *fast = memory, *idle = memory + width, *gain = memory + 2 * width;
    for (size_t i = 0; i < width; i++) {
        double a = fast[i] * s.keep[FAST], b = idle[i] * s.keep[IDLE], c = gain[i] * s.keep[GAIN];
        double surprise = row[i] - a - b - c * s.load[GAIN] + KJ_NOT_SUBNORMAL;
        fast[i] = a + s.gain[FAST] * surprise;
        idle[i] = b + s.gain[IDLE] * surprise;
        gain[i] = c + s.gain[GAIN] * surprise;
        row[i] = surprise * s.weight;
    }
}

double kj_noise_gain_share(const struct kj_model *model, const struct kj_explanation *explanation,
                           double active_w)
{
    double gain = exp(explanation->noise[KJ_GAIN_DRIFT]) * kj_square(active_w / model->peak_w);
    return gain / (gain + exp(explanation->noise[KJ_IDLE_DRIFT]));
}
