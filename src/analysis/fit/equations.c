#include "analysis/fit/equations.h"

#include "analysis/fit/numbers.h"
#include "analysis/fit/sweep.h"
#include "os/memory.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_ROWS = 128, MOST_GROUPS = 4096, MOST_STRETCHES = 24 };

/* Everything in a row after the slots. */
static void finish_row(const struct kj_model *model, const struct kj_converter *converter,
                       const struct kj_prediction *prediction, size_t reading, double *row)
{
    row += kj_idle_index(model);
    *row++ = 1;
    for (size_t i = 0; i < model->track_count; i++)
        *row++ = prediction->tracks[i * model->count + reading];
    if (prediction->slopes) {
        for (size_t i = 0; i < KJ_SHAPE_COUNT; i++)
            *row++ = prediction->slopes[i * model->count + reading];
        for (size_t i = 0; i < converter->knot_count; i++)
            *row++ = prediction->slopes[KJ_SHAPE_COUNT * model->count + reading] *
                     kj_knot_weight(converter, i, model->readings[reading].time_s);
    }
    *row = prediction->residual_w[reading];
}

static void reserve_details(const struct kj_model *model, struct kj_equations *equations)
{
    equations->stretch_count = (size_t)kj_clamp((double)model->count / 16, 1, MOST_STRETCHES);
    equations->pulls = KJ_NEW(double, equations->stretch_count * equations->size);
    equations->group_size = (model->count + MOST_GROUPS - 1) / MOST_GROUPS;
    equations->group_count = (model->count + equations->group_size - 1) / equations->group_size;
    equations->coarse = KJ_NEW(double, equations->group_count *(equations->size + 1));
}

static void add_to_group(const struct kj_model *model, size_t reading, const double *row,
                         struct kj_equations *equations)
{
    size_t group = reading / equations->group_size, width = equations->size + 1;
    size_t left = model->count - group * equations->group_size;
    size_t members = left < equations->group_size ? left : equations->group_size;
    cblas_daxpy((int)width, 1 / (double)members, row, 1, equations->coarse + group * width, 1);
}

/* Splits the products of rows that end in their residual. */
static void unpack(const double *products, struct kj_equations *equations)
{
    size_t size = equations->size;
    equations->matrix = KJ_NEW(double, size *size);
    for (size_t i = 0; i < size; i++)
        memcpy(equations->matrix + i * size, products + i * (size + 1), size * sizeof(double));
    kj_mirror_lower(equations->matrix, size);
    equations->vector = kj_copy_numbers(products + size * (size + 1), size);
    equations->squares = products[size * (size + 1) + size];
}

void kj_equations_build(const struct kj_model *model, const struct kj_explanation *explanation,
                        const struct kj_prediction *prediction, const struct kj_whitener *whitener,
                        bool detailed, struct kj_equations *equations)
{
    size_t slopes = prediction->slopes ? KJ_SHAPE_COUNT + explanation->converter.knot_count : 0;
    size_t size = kj_linear_count(model) + slopes, width = size + 1;
    *equations = (struct kj_equations){.size = size};
    if (detailed)
        reserve_details(model, equations);
    double *products = KJ_NEW(double, width *width), *block = KJ_NEW(double, BLOCK_ROWS *width);
    double *memory = KJ_NEW(double, KJ_NOISE_STATES *width);
    struct kj_sweep *sweep = kj_sweep_slots(model, explanation);
    for (size_t i = 0; i < model->count; i++) {
        size_t filled = i % BLOCK_ROWS;
        double *row = block + filled * width;
        kj_sweep_next(sweep, row);
        finish_row(model, &explanation->converter, prediction, i, row);
        if (detailed)
            add_to_group(model, i, row, equations);
        kj_whiten(&whitener->steps[i], row, width, memory);
        if (detailed)
            cblas_daxpy((int)size, row[size], row, 1,
                        equations->pulls + i * equations->stretch_count / model->count * size, 1);
        if (filled + 1 == BLOCK_ROWS || i + 1 == model->count)
            cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)width, (int)filled + 1, 1,
                        block, (int)width, 1, products, (int)width);
    }
    unpack(products, equations);
    kj_sweep_free(sweep);
    free(memory);
    free(block);
    free(products);
}

void kj_equations_free(struct kj_equations *equations)
{
    free(equations->matrix);
    free(equations->vector);
    free(equations->pulls);
    free(equations->coarse);
}
