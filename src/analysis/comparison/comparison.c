#include "analysis/comparison/comparison.h"

#include "analysis/comparison/steps.h"
#include "os/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* What happens only once may be held up by about this much, but rarely by more than this share. */
static const double HICCUP_S = 0.03, MOST_HICCUP = 0.25;
/* Amounts of work that agree this well are the same work. */
static const double SAME_WORK = 1e-3;
/* Launches whose sizes differ by more than this factor do different work. */
static const double ALIKE_SIZES = 1.25;

static const struct kj_estimate UNKNOWN = {NAN, NAN, NAN};

struct kj_comparison kj_comparison_new(const char *const *labels, size_t side_count)
{
    struct kj_comparison comparison = {
        .sides = KJ_NEW(struct kj_side, side_count), .side_count = side_count, .tolerance = NAN};
    for (size_t i = 0; i < side_count; i++)
        comparison.sides[i].label = kj_copy_text(labels[i]);
    return comparison;
}

void kj_comparison_free(struct kj_comparison *comparison)
{
    kj_forget_rows(comparison);
    for (struct kj_compared_row *row = comparison->rows; comparison->row_count--; row++) {
        for (size_t i = 0; i < comparison->side_count; i++)
            free(row->cells[i].samples);
        free(row->cells);
        free(row->symbol);
        free(row->name);
    }
    for (struct kj_side *side = comparison->sides; comparison->side_count--; side++) {
        free(side->label);
        free(side->coverage);
        free(side->kernel_coverage);
        free(side->hardware);
    }
    for (size_t i = 0; i < comparison->warning_count; i++)
        free(comparison->warnings[i]);
    free(comparison->warnings);
    free(comparison->sides);
    free(comparison->rows);
}

static bool launches_are_alike(const struct kj_compared_row *row, size_t side_count)
{
    double smallest = INFINITY, largest = 0;
    for (size_t i = 0; i < side_count; i++) {
        if (row->cells[i].sample_count && row->cells[i].samples->launch_size > 0) {
            smallest = fmin(smallest, row->cells[i].samples->launch_size);
            largest = fmax(largest, row->cells[i].samples->launch_size);
        }
    }
    return largest <= ALIKE_SIZES * smallest;
}

/* The first kind of work that every sample declares. */
static enum kj_unit common_unit(const struct kj_compared_row *row, size_t side_count)
{
    for (enum kj_unit unit = 0; unit < KJ_PER_INSTANCE; unit++) {
        bool all = true;
        for (size_t i = 0; i < side_count; i++)
            for (size_t j = 0; j < row->cells[i].sample_count; j++)
                all &= row->cells[i].samples[j].amounts[unit] > 0;
        if (all)
            return unit;
    }
    return launches_are_alike(row, side_count) ? KJ_PER_INSTANCE : KJ_PER_RUN;
}

/* Relative reaches add as squares, on the scale of logarithms. */
static struct kj_estimate widened(struct kj_estimate estimate, double reach)
{
    double value = estimate.value, spread = log1p(reach);
    if (!(value > 0))
        return estimate;
    return (struct kj_estimate){value, value / exp(hypot(log(value / estimate.low), spread)),
                                value * exp(hypot(log(estimate.high / value), spread))};
}

/* How far another run might lie from this only one. */
static double assumed_reach(const struct kj_sample *sample)
{
    return hypot(KJ_ASSUMED_SPREAD, isnan(sample->reach)
                                        ? fmin(MOST_HICCUP, HICCUP_S / sample->time_s)
                                        : sample->reach);
}

static void sum_cell(struct kj_cell *cell, enum kj_unit unit)
{
    struct kj_mean time = {0}, energy = {0}, low = {0}, high = {0}, gflops = {0};
    double runs = (double)cell->sample_count, within = 0;
    cell->time_s = cell->energy_j = cell->gflops_per_w = UNKNOWN;
    if (!cell->sample_count)
        return;
    for (const struct kj_sample *sample = cell->samples;
         sample < cell->samples + cell->sample_count; sample++) {
        double amount = sample->amounts[unit];
        kj_mean_add(&time, sample->time_s / amount);
        kj_mean_add(&energy, sample->energy.joules / amount);
        kj_mean_add(&low, fmax(0, sample->energy.low_j) / amount);
        kj_mean_add(&high, sample->energy.high_j / amount);
        kj_mean_add(&gflops, sample->amounts[KJ_PER_GFLOP] / amount);
        within += fmax(0, sample->reach) / runs / sqrt(runs);
        cell->instances += sample->amounts[KJ_PER_INSTANCE] / runs;
        cell->whole_j += sample->energy.joules / runs;
        cell->estimated |= sample->estimated;
    }
    bool alone = cell->sample_count == 1;
    cell->time_s = widened((struct kj_estimate){time.value, time.value, time.value},
                           alone ? assumed_reach(cell->samples)
                                 : fmax(within, kj_mean_reach(&time) / time.value));
    cell->energy_j = widened((struct kj_estimate){energy.value, low.value, high.value},
                             alone ? assumed_reach(cell->samples)
                                   : fmax(within, kj_mean_reach(&energy) / energy.value));
    if (gflops.value > 0)
        cell->gflops_per_w =
            (struct kj_estimate){gflops.value / energy.value, gflops.value / cell->energy_j.high,
                                 gflops.value / cell->energy_j.low};
}

static struct kj_ratio ratio_of(struct kj_estimate own, struct kj_estimate base, double gain_error)
{
    if (!(own.value > 0 && base.value > 0))
        return (struct kj_ratio){UNKNOWN, KJ_INCOMPARABLE};
    double value = own.value / base.value;
    double down = hypot(log(own.value / own.low), log(base.high / base.value));
    double up = hypot(log(own.high / own.value), log(base.value / base.low));
    struct kj_estimate ratio =
        widened((struct kj_estimate){value, value / exp(down), value * exp(up)}, gain_error);
    return (struct kj_ratio){ratio, ratio.low > 1    ? KJ_MORE
                                    : ratio.high < 1 ? KJ_LESS
                                                     : KJ_UNCLEAR};
}

/* A sensor's gain cancels only against itself. */
static double gain_error_between(const struct kj_side *a, const struct kj_side *b)
{
    bool same = a->hardware && b->hardware && strcmp(a->hardware, b->hardware) == 0;
    return same ? 0 : hypot(a->gain_error, b->gain_error);
}

static bool does_same_work(const struct kj_compared_row *row, size_t side_count)
{
    for (size_t i = 1; row->cells[0].sample_count && i < side_count; i++) {
        for (enum kj_unit unit = 0; row->cells[i].sample_count && unit < KJ_PER_INSTANCE; unit++) {
            double base = row->cells[0].samples->amounts[unit];
            double own = row->cells[i].samples->amounts[unit];
            if (base > 0 && own > 0 && fabs(own / base - 1) > SAME_WORK)
                return false;
        }
    }
    return true;
}

/* A queued region would be blamed for its neighbours, so all sides go by its own kernels. */
static void prefer_own_kernels(struct kj_compared_row *row, size_t side_count)
{
    bool any_queued = false, all_launch = true;
    for (struct kj_cell *cell = row->cells; cell < row->cells + side_count; cell++) {
        for (size_t i = 0; i < cell->sample_count; i++) {
            any_queued |= cell->samples[i].queued;
            all_launch &= cell->samples[i].launched.launches > 0;
        }
    }
    if (!any_queued || !all_launch)
        return;
    for (struct kj_cell *cell = row->cells; cell < row->cells + side_count; cell++) {
        for (size_t i = 0; i < cell->sample_count; i++) {
            cell->samples[i].time_s = kj_covered_s(&cell->samples[i].launched);
            cell->samples[i].energy = cell->samples[i].launched.energy;
            cell->samples[i].estimated = cell->samples[i].launched_estimated;
            cell->samples[i].reach = NAN;
        }
    }
    free(row->name);
    row->name = kj_format("%s (its kernels)", row->symbol);
}

static void compare_row(const struct kj_comparison *comparison, struct kj_compared_row *row)
{
    size_t count = comparison->side_count;
    prefer_own_kernels(row, count);
    if (row->type != KJ_ROW_TOTAL)
        row->unit = common_unit(row, count);
    for (size_t i = 0; i < count; i++)
        sum_cell(&row->cells[i], row->unit);
    for (size_t i = 0; i < count; i++) {
        struct kj_cell *cell = &row->cells[i], *base = row->cells;
        cell->time = ratio_of(i ? cell->time_s : UNKNOWN, base->time_s, 0);
        cell->energy = ratio_of(i ? cell->energy_j : UNKNOWN, base->energy_j,
                                gain_error_between(comparison->sides, &comparison->sides[i]));
    }
    /* More work may cost more, and kernels come and go with optimisations. */
    if (row->type == KJ_ROW_TOTAL && strcmp(row->symbol, "kernels") != 0)
        row->decisive = row->unit == KJ_PER_RUN ? does_same_work(row, count)
                                                : row->unit == common_unit(row, count);
    row->decisive |= row->type == KJ_ROW_REGION;
}

struct rank {
    struct kj_compared_row row;
    double energy_j, time_s;
    size_t place;
};

static int by_rank(const void *first, const void *second)
{
    const struct rank *a = first, *b = second;
    if (a->row.type != b->row.type)
        return a->row.type < b->row.type ? -1 : 1;
    if (a->row.type != KJ_ROW_TOTAL && a->energy_j != b->energy_j)
        return a->energy_j > b->energy_j ? -1 : 1;
    if (a->row.type != KJ_ROW_TOTAL && a->time_s != b->time_s)
        return a->time_s > b->time_s ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

void kj_compare(struct kj_comparison *comparison)
{
    kj_forget_rows(comparison);
    struct rank *ranks = KJ_NEW(struct rank, comparison->row_count);
    for (size_t i = 0; i < comparison->row_count; i++) {
        compare_row(comparison, &comparison->rows[i]);
        ranks[i] = (struct rank){.row = comparison->rows[i], .place = i};
        for (size_t side = 0; side < comparison->side_count; side++) {
            const struct kj_cell *cell = &ranks[i].row.cells[side];
            ranks[i].energy_j = fmax(ranks[i].energy_j, cell->whole_j);
            ranks[i].time_s = fmax(ranks[i].time_s, cell->samples ? cell->samples->time_s : 0);
        }
    }
    qsort(ranks, comparison->row_count, sizeof *ranks, by_rank);
    for (size_t i = 0; i < comparison->row_count; i++)
        comparison->rows[i] = ranks[i].row;
    free(ranks);
    kj_check_coverage(comparison);
}

static bool is_named(const struct kj_compared_row *row, const char *pattern)
{
    return row->type == KJ_ROW_REGION &&
           (strcmp(pattern, row->symbol) == 0 || fnmatch(pattern, row->symbol, 0) == 0);
}

/* Returns whether any row could be judged. */
static bool judge(struct kj_comparison *comparison, size_t side, const char *pattern)
{
    bool judged = false;
    for (size_t i = 0; i < comparison->row_count; i++) {
        const struct kj_compared_row *row = &comparison->rows[i];
        struct kj_cell *cell = &row->cells[side];
        if (!(pattern ? is_named(row, pattern) : row->decisive) ||
            cell->energy.difference == KJ_INCOMPARABLE)
            continue;
        judged = true;
        cell->regressed = cell->energy.estimate.low > 1 + comparison->tolerance;
        comparison->regressed |= cell->regressed;
    }
    return judged;
}

bool kj_find_regressions(struct kj_comparison *comparison, double tolerance,
                         const char *const *patterns, size_t pattern_count, struct kj_error *error)
{
    comparison->tolerance = tolerance;
    for (size_t side = 1; side < comparison->side_count; side++) {
        const char *base = comparison->sides[0].label, *own = comparison->sides[side].label;
        if (!pattern_count && !judge(comparison, side, NULL))
            return KJ_FAIL(error,
                           "%s and %s have no energy to compare; `kerjoule report` says what each "
                           "holds",
                           base, own);
        for (size_t i = 0; i < pattern_count; i++)
            if (!judge(comparison, side, patterns[i]))
                return KJ_FAIL(error,
                               "no region named '%s' has energy in both %s and %s; `kerjoule "
                               "report` lists them",
                               patterns[i], base, own);
    }
    return true;
}
