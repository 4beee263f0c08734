/* In a loop, every shift by one launch is an optimum, with the powers passed on by one. So all
 * shifts are tried. That is cheap because the readings move and the launches' matrix stays. */
#include "analysis/fit/offsets.h"

#include "analysis/fit/numbers.h"
#include "analysis/fit/sweep.h"
#include "os/memory.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_STEPS = 150 }; /* either way */

struct design {
    size_t width; /* the slots, then idle */
    double *rows, *factor;
};

static struct design make_design(const struct kj_model *model, double delay_s, double window_s)
{
    size_t width = model->slot_count + 1;
    struct design design = {width, KJ_NEW(double, model->count *width),
                            KJ_NEW(double, width *width)};
    struct kj_explanation plain = {
        .shape = {[KJ_DELAY] = delay_s, [KJ_WINDOW] = window_s, [KJ_ADDITIVITY] = 0.5}};
    struct kj_sweep *sweep = kj_sweep_slots(model, &plain);
    double *row = KJ_NEW(double, kj_idle_index(model));
    for (size_t i = 0; i < model->count; i++) {
        kj_sweep_next(sweep, row);
        cblas_dcopy((int)model->slot_count, row, 1, design.rows + i * width, 1);
        design.rows[i * width + model->slot_count] = 1;
    }
    free(row);
    kj_sweep_free(sweep);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)width, (int)model->count, 1,
                design.rows, (int)width, 0, design.factor, (int)width);
    for (size_t i = 0; i < width; i++)
        design.factor[i * width + i] += 1e-3;
    kj_factor(design.factor, width);
    return design;
}

/* Beyond either end of the readings, the nearest stands in. */
static double squares_at(const struct kj_model *model, const struct design *design, double shift_s)
{
    const struct kj_power_reading *readings = model->readings;
    double *watts = KJ_NEW(double, model->count), *pulls = KJ_NEW(double, design->width);
    for (size_t i = 0, at = 0; i < model->count; i++) {
        double time_s = readings[i].time_s + shift_s;
        while (at + 1 < model->count &&
               readings[at + 1].time_s - time_s <= time_s - readings[at].time_s)
            at++;
        watts[i] = readings[at].watts - model->low_w;
    }
    int count = (int)model->count, width = (int)design->width;
    cblas_dgemv(CblasRowMajor, CblasTrans, count, width, 1, design->rows, width, watts, 1, 0, pulls,
                1);
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, width, design->factor, width,
                pulls, 1);
    double all = cblas_ddot(count, watts, 1, watts, 1),
           explained = cblas_ddot(width, pulls, 1, pulls, 1);
    /* What the shift pushes past the ends is not explained either. */
    double unmoved = 0;
    for (size_t i = 0; i < model->count; i++)
        unmoved += kj_square(readings[i].watts - model->low_w);
    free(pulls);
    free(watts);
    return fmax(all, unmoved) - explained;
}

static int fewest_squares_first(const void *left, const void *right)
{
    const struct kj_offset *a = left, *b = right;
    return a->squares != b->squares  ? (a->squares > b->squares ? 1 : -1)
           : a->delay_s > b->delay_s ? 1
                                     : -1;
}

size_t kj_find_offsets(const struct kj_model *model, struct kj_offset *offsets, size_t most)
{
    double step_s = model->period_s * ceil(KJ_LONGEST_OFFSET_S / MOST_STEPS / model->period_s);
    double window_s = model->readings[0].span_s > step_s / 2 ? 0 : step_s;
    size_t steps =
        (size_t)(fmin(KJ_LONGEST_OFFSET_S, 0.2 * (double)model->count * model->period_s) / step_s);
    size_t count = 4 * steps + 3, found = 0;
    struct kj_offset *all = KJ_NEW(struct kj_offset, count),
                     *optima = KJ_NEW(struct kj_offset, count);
    for (size_t half = 0; half < 2; half++) {
        double base_s = -window_s / 2 - (half ? 0 : step_s / 2);
        struct design design = make_design(model, base_s, window_s);
        for (size_t i = half; i < count; i += 2) {
            double shift_s = ((double)(i - half) / 2 - (double)steps) * step_s;
            all[i] =
                (struct kj_offset){base_s + shift_s, window_s, squares_at(model, &design, shift_s)};
        }
        free(design.rows);
        free(design.factor);
    }
    for (size_t i = 0; i < count; i++)
        if ((!i || all[i].squares < all[i - 1].squares) &&
            (i + 1 == count || all[i].squares <= all[i + 1].squares))
            optima[found++] = all[i];
    qsort(optima, found, sizeof *optima, fewest_squares_first);
    for (count = 0;
         count < most && count < found && optima[count].squares <= 1.5 * fabs(optima[0].squares);
         count++)
        offsets[count] = optima[count];
    free(optima);
    free(all);
    return count;
}
