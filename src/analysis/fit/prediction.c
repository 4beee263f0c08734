#include "analysis/fit/prediction.h"

#include "analysis/fit/sweep.h"
#include "os/memory.h"

#include <stdlib.h>

void kj_predict(const struct kj_model *model, const struct kj_explanation *explanation,
                struct kj_prediction *prediction)
{
    size_t count = model->count;
    *prediction = (struct kj_prediction){.tracks = KJ_NEW(double, model->track_count *count),
                                         .active_w = KJ_NEW(double, count),
                                         .residual_w = KJ_NEW(double, count)};
    kj_sweep_kernels(model, explanation, prediction->active_w);
    for (size_t i = 0; i < count; i++)
        prediction->residual_w[i] = model->readings[i].watts - prediction->active_w[i] -
                                    explanation->watts[kj_idle_index(model)];
    for (size_t track = 0; track < model->track_count; track++) {
        double *values = prediction->tracks + track * count;
        double watts = explanation->watts[kj_track_index(model, track)];
        kj_sweep_track(model, explanation, &model->tracks[track], values);
        for (size_t i = 0; i < count; i++) {
            prediction->residual_w[i] -= watts * values[i];
            prediction->active_w[i] += track >= KJ_FIRST_COVARIATE ? watts * values[i] : 0;
        }
    }
}

/* Fills in one part's slopes from an explanation in which it has moved by `step`. */
static void differentiate(const struct kj_model *model, struct kj_explanation *moved, size_t part,
                          double step, struct kj_prediction *prediction)
{
    struct kj_prediction other;
    kj_predict(model, moved, &other);
    for (size_t i = 0; i < model->count; i++)
        prediction->slopes[part * model->count + i] =
            (prediction->residual_w[i] - other.residual_w[i]) / step;
    kj_prediction_free(&other);
    kj_explanation_free(moved);
}

static double step_for(const struct kj_model *model, const struct kj_explanation *explanation,
                       enum kj_shape part)
{
    const double *shape = explanation->shape;
    if (part == KJ_CREEP || part == KJ_ADDITIVITY || part == KJ_SMOOTHED)
        return 0.01;
    if (explanation->converter.hz > 0 && part != KJ_LAG)
        return 0.004 / explanation->converter.hz;
    return 0.002 * (shape[KJ_LAG] + shape[KJ_WINDOW] + model->period_s);
}

void kj_predict_slopes(const struct kj_model *model, const struct kj_explanation *explanation,
                       struct kj_prediction *prediction)
{
    prediction->slopes = KJ_NEW(double, (KJ_SHAPE_COUNT + 1) * model->count);
    for (enum kj_shape part = 0; part < KJ_SHAPE_COUNT; part++) {
        if (explanation->shape_priors[part].sd == 0)
            continue;
        double step = step_for(model, explanation, part);
        struct kj_explanation moved = kj_explanation_copy(model, explanation);
        moved.shape[part] += step;
        differentiate(model, &moved, part, step, prediction);
    }
    if (explanation->converter.hz > 0) {
        const double step = 0.004;
        struct kj_explanation moved = kj_explanation_copy(model, explanation);
        kj_converter_turn(&moved.converter, step);
        differentiate(model, &moved, KJ_SHAPE_COUNT, step, prediction);
    }
}

void kj_prediction_free(struct kj_prediction *prediction)
{
    free(prediction->tracks);
    free(prediction->active_w);
    free(prediction->residual_w);
    free(prediction->slopes);
}
