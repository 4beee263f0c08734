/* Without kernels, a sensor is split by regression on the loads and clocks of CPU and GPU. */
#include "analysis/diagnosis/chips.h"
#include "analysis/fit/numbers.h"
#include "analysis/host_load.h"
#include "analysis/model/least_squares.h"
#include "analysis/split.h"
#include "analysis/statistics.h"

#include <stdlib.h>

enum { IDLE, CPU, GPU, PARTS };
enum { FEWEST_ROWS = 12, MOST_ROWS = 4096, MOST_BLOCKS = 32, DRAWS = 400 };

/* Each processor has two terms, so that its power may rise with its clock or with its load. */
static const unsigned terms_of[PARTS] = {1, 3 << 1, 3 << 3};

struct processor {
    const struct kj_series *load_series;
    struct kj_signal load, clock;
    double top_hz;
    double late_s; /* a mean is stamped at the end of its interval */
};

struct regression {
    /* Neighbouring rows err alike, so whole blocks of them are resampled. */
    struct kj_squares blocks[MOST_BLOCKS], all;
    size_t block_count, row_count;
    double amounts[KJ_MOST_TERMS]; /* each term's integral over the run */
};

static struct processor processor_of(const struct kj_result *result, uint32_t node,
                                     enum kj_scope scope)
{
    struct processor processor = {.load_series = kj_load_series(result, node, scope)};
    if (!processor.load_series)
        return processor;
    processor.load = kj_signal_of(processor.load_series);
    processor.clock = kj_highest_clock(result, node, scope);
    processor.top_hz =
        kj_signal_over(&processor.clock, result->window.from_s, result->window.to_s).highest;
    if (processor.load_series->info.sampling == KJ_AVERAGE)
        processor.late_s = kj_polling_interval_s(processor.load_series) / 2;
    return processor;
}

/* In pieces, since load and clock rise together and the terms are their products. */
static void add_terms(const struct processor *processor, double from_s, double to_s, double *terms)
{
    enum { PIECES = 8 };
    double piece_s = (to_s - from_s) / PIECES;
    for (int i = 0; i < PIECES; i++) {
        double at_s = from_s + processor->late_s + piece_s * i;
        double load = kj_signal_over(&processor->load, at_s, at_s + piece_s).mean;
        double hz = kj_signal_over(&processor->clock, at_s, at_s + piece_s).mean;
        double speed = hz / processor->top_hz;
        /* The voltage is flat at low clocks, and rises with the clock near the top. */
        terms[0] += load * (processor->top_hz > 0 ? speed : 1) / PIECES;
        terms[1] += load * (processor->top_hz > 0 ? speed * speed * speed : load) / PIECES;
    }
}

static void add_rows(struct regression *regression, const struct kj_result *result,
                     const struct kj_sensor_row *sensor, const struct processor *cpu,
                     const struct processor *gpu)
{
    /* Busy time comes in coarse ticks, and a late sensor needs time to follow. */
    const double shortest_s = 0.2;
    double whole_s = result->window.to_s - result->window.from_s;
    double blur_s = fmax(fmax(sensor->ledger.spacing_s, sensor->series->info.period_s),
                         fmax(shortest_s, 2 * sensor->late_s));
    size_t count = (size_t)fmin(MOST_ROWS, round(whole_s / blur_s));
    regression->block_count = (size_t)fmin(MOST_BLOCKS, 2 * sqrt((double)count));
    for (size_t i = 0; i < count; i++) {
        double length_s = whole_s / (double)count;
        double from_s = result->window.from_s + length_s * (double)i, to_s = from_s + length_s;
        double watts = kj_mean_power_w(sensor, from_s, to_s), terms[KJ_MOST_TERMS] = {1};
        add_terms(cpu, from_s, to_s, terms + 1);
        add_terms(gpu, from_s, to_s, terms + 3);
        if (!isfinite(watts + kj_sum_terms(terms, terms, KJ_ALL_TERMS)))
            continue;
        kj_squares_add_row(&regression->blocks[i * regression->block_count / count], terms, watts,
                           1);
        kj_squares_add_row(&regression->all, terms, watts, 1);
        regression->row_count++;
    }
    for (size_t i = 0; i < KJ_MOST_TERMS; i++)
        regression->amounts[i] = regression->all.products[0][i];
}

/* Gives each part's share of the whole, and returns the sum of squared errors. */
static double find_shares(const struct regression *regression, const struct kj_squares *squares,
                          unsigned allowed, double shares[PARTS])
{
    double factors[KJ_MOST_TERMS], errors = kj_squares_solve(squares, allowed, factors);
    double whole = kj_sum_terms(factors, regression->amounts, KJ_ALL_TERMS);
    for (size_t i = 0; i < PARTS; i++)
        shares[i] = whole > 0 ? kj_sum_terms(factors, regression->amounts, terms_of[i]) / whole : 0;
    return errors;
}

static void widen(struct kj_energy *part, double joules)
{
    part->low_j = fmin(part->low_j, joules);
    part->high_j = fmax(part->high_j, joules);
}

static void resample(const struct regression *regression, double total_j, struct kj_energy *parts)
{
    double draws[PARTS][DRAWS], shares[PARTS];
    uint64_t seed = 1;
    for (size_t draw = 0; draw < DRAWS; draw++) {
        struct kj_squares squares = {0};
        for (size_t i = 0; i < regression->block_count; i++) {
            size_t block = (size_t)(kj_random_uniform(&seed) * (double)regression->block_count);
            kj_squares_add(&squares, &regression->blocks[block % regression->block_count]);
        }
        find_shares(regression, &squares, KJ_ALL_TERMS, shares);
        for (size_t i = 0; i < PARTS; i++)
            draws[i][draw] = shares[i] * total_j;
    }
    /* Resampling so few blocks understates the spread, so this reaches further than 95 %. */
    for (size_t i = 0; i < PARTS; i++) {
        kj_sort_values(draws[i], DRAWS);
        widen(&parts[i], kj_sorted_quantile(draws[i], DRAWS, 0.01));
        widen(&parts[i], kj_sorted_quantile(draws[i], DRAWS, 0.99));
    }
}

/* Resampling does not show loads that move together; fewer terms that fit as well do. */
static void admit_rivals(const struct regression *regression, double errors, double total_j,
                         struct kj_energy *parts)
{
    double slack = errors * 10 / (double)regression->row_count + 1e-5 * regression->all.total;
    for (unsigned allowed = 1; allowed <= KJ_ALL_TERMS; allowed++) {
        double shares[PARTS];
        if (find_shares(regression, &regression->all, allowed, shares) > errors + slack)
            continue;
        for (size_t i = 0; i < PARTS; i++)
            widen(&parts[i], shares[i] * total_j);
    }
}

static void conclude(const struct regression *regression, double total_j, struct kj_split *split)
{
    struct kj_energy parts[PARTS];
    double shares[PARTS], errors = find_shares(regression, &regression->all, KJ_ALL_TERMS, shares);
    for (size_t i = 0; i < PARTS; i++)
        parts[i] =
            (struct kj_energy){shares[i] * total_j, shares[i] * total_j, shares[i] * total_j};
    resample(regression, total_j, parts);
    admit_rivals(regression, errors, total_j, parts);
    split->idle = parts[IDLE];
    split->cpu = parts[CPU];
    split->gpu = parts[GPU];
    split->separable = split->gpu.high_j - split->gpu.low_j < 0.75 * split->gpu.joules;
    if (!split->separable)
        split->idle.joules = split->cpu.joules = split->gpu.joules = NAN;
}

bool kj_split_by_loads(const struct kj_result *result, struct kj_split *split)
{
    const struct kj_sensor_row *sensor = &result->sensors[split->sensor];
    struct processor cpu = processor_of(result, sensor->series->info.node, KJ_SCOPE_CPU);
    struct processor gpu = processor_of(result, sensor->series->info.node, KJ_SCOPE_GPU);
    /* A recorded program that launched nothing may have left the GPU to the desktop. */
    double least_load = isnan(result->recording->start_s) ? 0 : 0.2;
    struct regression regression = {0};
    if (cpu.load_series && gpu.load_series &&
        kj_signal_over(&gpu.load, result->window.from_s, result->window.to_s).highest > least_load)
        add_rows(&regression, result, sensor, &cpu, &gpu);
    if (regression.row_count >= FEWEST_ROWS)
        conclude(&regression, sensor->accounted_j, split);
    free(cpu.load.steps);
    free(cpu.clock.steps);
    free(gpu.load.steps);
    free(gpu.clock.steps);
    return regression.row_count >= FEWEST_ROWS;
}
