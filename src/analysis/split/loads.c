/* Without kernels, a sensor is split by regression on the loads and clocks of CPU and GPU. */
#include "analysis/diagnosis/chips.h"
#include "analysis/fit/numbers.h"
#include "analysis/model/least_squares.h"
#include "analysis/split/host_load.h"
#include "analysis/split/split.h"
#include "analysis/statistics.h"

#include <stdlib.h>

enum { IDLE, CPU, GPU, PARTS };
enum { FEWEST_ROWS = 12, MOST_BLOCKS = 32, DRAWS = 400 };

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
};

static struct processor processor_of(const struct kj_result *result, uint32_t node,
                                     enum kj_scope scope)
{
    struct processor processor = {.load_series = kj_load_series(result, node, scope)};
    if (!processor.load_series)
        return processor;
    processor.load = kj_signal_of(processor.load_series);
    processor.clock = kj_highest_signal(result, node, scope, KJ_CLOCK);
    processor.top_hz =
        kj_signal_over(&processor.clock, result->window.from_s, result->window.to_s).highest;
    if (processor.load_series->info.sampling == KJ_AVERAGE)
        processor.late_s = kj_polling_interval_s(processor.load_series) / 2;
    return processor;
}

static void add_terms(const struct processor *processor, double from_s, double to_s, double *terms)
{
    from_s += processor->late_s;
    to_s += processor->late_s;
    double load = kj_signal_over(&processor->load, from_s, to_s).mean;
    double speed = kj_signal_over(&processor->clock, from_s, to_s).mean / processor->top_hz;
    /* The voltage is flat at low clocks, and rises with the clock near the top. */
    terms[0] += load * (processor->top_hz > 0 ? speed : 1);
    terms[1] += load * (processor->top_hz > 0 ? speed * speed * speed : load);
}

/* `terms` and `watts` are sums over as many readings as the first term says. */
static void add_row(struct regression *regression, double *terms, double watts, double place)
{
    double count = terms[0];
    for (size_t i = 0; i < KJ_MOST_TERMS; i++)
        terms[i] /= count;
    if (!isfinite(watts + kj_sum_terms(terms, terms, KJ_ALL_TERMS)))
        return;
    size_t block = (size_t)(place * (double)regression->block_count);
    kj_squares_add_row(&regression->blocks[block], terms, watts / count, 1);
    kj_squares_add_row(&regression->all, terms, watts / count, 1);
    regression->row_count++;
}

static void add_rows(struct regression *regression, const struct kj_result *result,
                     const struct kj_sensor_row *sensor, const struct processor *cpu,
                     const struct processor *gpu)
{
    /* Busy time comes in coarse ticks, and a late sensor needs time to follow. */
    double row_s = fmax(0.2, 2 * sensor->late_s);
    size_t count;
    struct kj_power_reading *readings =
        kj_power_readings(&sensor->ledger, &sensor->series->info, &count);
    size_t first = 0;
    while (first < count && readings[first].time_s < result->window.from_s)
        first++;
    while (count > first && readings[count - 1].time_s > result->window.to_s + sensor->late_s)
        count--;
    regression->block_count = (size_t)fmin(MOST_BLOCKS, 2 * sqrt((double)(count - first)));
    for (size_t i = first; i < count;) {
        double terms[KJ_MOST_TERMS] = {0}, watts = 0, until_s = readings[i].time_s + row_s;
        double place = (double)(i - first) / (double)(count - first);
        do {
            double window_s = fmax(0, sensor->response.window_s);
            double to_s = readings[i].time_s - fmax(0, sensor->late_s - window_s / 2);
            double from_s = to_s - fmax(readings[i].span_s, window_s);
            terms[0]++;
            add_terms(cpu, from_s, to_s, terms + 1);
            add_terms(gpu, from_s, to_s, terms + 3);
            watts += readings[i].watts;
        } while (++i < count && readings[i].time_s < until_s);
        add_row(regression, terms, watts, place);
    }
    free(readings);
}

/* Gives each part's share of the whole, and returns the sum of squared errors. */
static double find_shares(const struct regression *regression, const struct kj_squares *squares,
                          unsigned allowed, double shares[PARTS])
{
    const double *sums = regression->all.products[0]; /* of each term, since the first is 1 */
    double factors[KJ_MOST_TERMS], errors = kj_squares_solve(squares, allowed, factors);
    double whole = kj_sum_terms(factors, sums, KJ_ALL_TERMS);
    for (size_t i = 0; i < PARTS; i++)
        shares[i] = whole > 0 ? kj_sum_terms(factors, sums, terms_of[i]) / whole : 0;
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
