/* How long each kernel's launches took, and at what clock. */
#include "analysis/diagnosis/diagnosis.h"
#include "analysis/statistics.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_TO_EXPLAIN = 8, LONGEST_PATTERN = 400, PATTERN_PAIRS = 1000 };

struct kind_sums {
    double time_s, overlap_s;
    size_t launches;
};

/* The launches of one exact size, in order. */
struct sample {
    double *durations_s, *clocks_hz;
    size_t count;
};

struct mean {
    double sum, weight;
};

static void add_to_mean(struct mean *mean, double value, double weight)
{
    if (!isnan(value))
        *mean = (struct mean){mean->sum + value * weight, mean->weight + weight};
}

static uint32_t kernel_of(const struct kj_result *result, uint32_t kind)
{
    return result->sizes[result->size_of_kind[kind]].kernel;
}

static struct kind_sums *sum_kinds(const struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    struct kind_sums *sums = KJ_NEW(struct kind_sums, recording->kind_count);
    const struct kj_launch **last_to_end = KJ_NEW(const struct kj_launch *, result->device_count);
    for (size_t i = 0; i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        const struct kj_kind *kind = &recording->kinds[launch->kind];
        if (!kj_is_selected(result, launch))
            continue;
        sums[launch->kind].time_s += launch->end_s - launch->start_s;
        sums[launch->kind].launches++;
        const struct kj_launch **other = &last_to_end[result->device_of[kind->device]];
        if (kind->activity != KJ_KERNEL)
            continue;
        if (*other && (*other)->end_s > launch->start_s) {
            double shared_s = fmin(launch->end_s, (*other)->end_s) - launch->start_s;
            sums[launch->kind].overlap_s += shared_s;
            sums[(*other)->kind].overlap_s += shared_s;
        }
        if (!*other || launch->end_s > (*other)->end_s)
            *other = launch;
    }
    free(last_to_end);
    return sums;
}

static void average_conditions(const struct kj_result *result, struct kj_diagnosis *diagnosis)
{
    struct mean *clocks = KJ_NEW(struct mean, result->kernel_count);
    struct mean *throttles = KJ_NEW(struct mean, result->kernel_count);
    for (size_t i = 0; i < result->recording->launch_count; i++) {
        const struct kj_launch *launch = &result->recording->launches[i];
        if (!kj_is_selected(result, launch))
            continue;
        uint32_t kernel = kernel_of(result, launch->kind);
        struct kj_conditions conditions = kj_conditions_during(
            diagnosis, result->kernels[kernel].device, launch->start_s, launch->end_s);
        add_to_mean(&clocks[kernel], conditions.clock_hz, launch->end_s - launch->start_s);
        add_to_mean(&throttles[kernel], conditions.throttled_share,
                    launch->end_s - launch->start_s);
    }
    for (size_t i = 0; i < result->kernel_count; i++)
        diagnosis->timings[i].conditions = (struct kj_conditions){
            round(clocks[i].sum / clocks[i].weight), throttles[i].sum / throttles[i].weight};
    free(clocks);
    free(throttles);
}

/* The known values, in order. Release with free. */
static double *sorted_copy(const double *values, size_t *count)
{
    double *sorted = KJ_NEW(double, *count);
    size_t known = 0;
    for (size_t i = 0; i < *count; i++)
        if (!isnan(values[i]))
            sorted[known++] = values[i];
    kj_sort_values(sorted, *count = known);
    return sorted;
}

/* The first launches, for as long as each is slower than nearly all of the second half. */
static size_t count_warm_up(const struct sample *sample)
{
    size_t half = sample->count / 2, later = sample->count - half, count = 0;
    double *sorted = sorted_copy(sample->durations_s + half, &later);
    double slow_s = 1.05 * kj_sorted_quantile(sorted, later, 0.98);
    while (count < half && sample->durations_s[count] > slow_s)
        count++;
    free(sorted);
    return count;
}

/* A line through the logarithms, no steeper than a duration that is all clock cycles. */
static double share_of_clock(const struct sample *sample, double shortest_s, double longest_s)
{
    double count = 0, mean_x = 0, mean_y = 0, xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < sample->count; i++) {
        double duration_s = sample->durations_s[i];
        if (isnan(sample->clocks_hz[i]) || duration_s <= 0 || duration_s < shortest_s ||
            duration_s > longest_s)
            continue;
        double x = -log(sample->clocks_hz[i]) - mean_x, y = log(duration_s) - mean_y;
        count++;
        mean_x += x / count;
        mean_y += y / count;
        xx += x * x * (1 - 1 / count);
        xy += x * y * (1 - 1 / count);
        yy += y * y * (1 - 1 / count);
    }
    if (count < FEWEST_TO_EXPLAIN || yy <= 0)
        return NAN;
    double slope = xx > 0 ? fmax(0, fmin(1, xy / xx)) : 0;
    return fmin(1, (2 * slope * xy - slope * slope * xx) / yy);
}

static double difference_at_lag(const double *values, size_t pairs, size_t lag, double most)
{
    double sum = 0;
    for (size_t i = 0; i < pairs; i++) {
        double difference = fabs(values[i + lag] - values[i]);
        sum += difference < most ? difference : most; /* fmin would be a call */
    }
    return sum;
}

/* One kernel of one size may serve several places in a program's loop, with other arguments in
 * each. Then a launch is far more like the one a whole loop earlier than like any other. */
static double share_of_pattern(const struct sample *sample, double range_s)
{
    size_t lags = (size_t)fmin(LONGEST_PATTERN, (double)sample->count / 3);
    size_t pairs = (size_t)fmin(PATTERN_PAIRS, (double)(sample->count - lags));
    if (pairs < FEWEST_TO_EXPLAIN)
        return NAN;
    const double *middle = sample->durations_s + (sample->count - lags - pairs) / 2;
    double sum = 0, share = 0;
    for (size_t lag = 1; lag <= lags; lag++) {
        double difference = difference_at_lag(middle, pairs, lag, range_s);
        if (sum > 0)
            share = fmax(share, 1 - pow(difference / (sum / (double)(lag - 1)), 2));
        sum += difference;
    }
    return share;
}

static void describe(struct sample sample, struct kj_spread *spread)
{
    size_t count = sample.count;
    double *sorted = sorted_copy(sample.durations_s, &count);
    spread->launches = (int64_t)count;
    spread->shortest_s = kj_sorted_quantile(sorted, count, 0);
    spread->p10_s = kj_sorted_quantile(sorted, count, 0.1);
    spread->median_s = kj_sorted_quantile(sorted, count, 0.5);
    spread->p90_s = kj_sorted_quantile(sorted, count, 0.9);
    spread->p99_s = kj_sorted_quantile(sorted, count, 0.99);
    spread->longest_s = kj_sorted_quantile(sorted, count, 1);
    /* A few stragglers would outweigh everything else. */
    spread->clock_share = share_of_clock(&sample, kj_sorted_quantile(sorted, count, 0.02),
                                         kj_sorted_quantile(sorted, count, 0.98));
    spread->pattern_share = share_of_pattern(&sample, spread->p90_s - spread->p10_s);
    free(sorted);
    sorted = sorted_copy(sample.clocks_hz, &count);
    spread->clock_p10_hz = kj_sorted_quantile(sorted, count, 0.1);
    spread->clock_p90_hz = kj_sorted_quantile(sorted, count, 0.9);
    free(sorted);
}

static void measure(const struct kj_result *result, const struct kj_chip_history *chip,
                    const uint32_t *indices, size_t count, struct kj_spread *spread)
{
    const struct kj_launch *launches = result->recording->launches;
    struct sample sample = {KJ_NEW(double, count), KJ_NEW(double, count), count};
    for (size_t i = 0; i < count; i++) {
        const struct kj_launch *launch = &launches[indices[i]];
        sample.durations_s[i] = launch->end_s - launch->start_s;
        sample.clocks_hz[i] = kj_signal_over(&chip->clock, launch->start_s, launch->end_s).mean;
    }
    size_t warm_up = count_warm_up(&sample);
    spread->clock_share_is_floor = chip->restless;
    spread->warm_up_launches = (int64_t)warm_up;
    spread->first_s = count ? sample.durations_s[0] : NAN;
    spread->settled_s = count ? launches[indices[warm_up]].start_s : NAN;
    describe(
        (struct sample){sample.durations_s + warm_up, sample.clocks_hz + warm_up, count - warm_up},
        spread);
    free(sample.durations_s);
    free(sample.clocks_hz);
}

/* The size row whose spread the kind belongs to, or KJ_NONE. */
static uint32_t spread_of_kind(const struct kj_result *result, const struct kj_spread *spreads,
                               uint32_t kind)
{
    uint32_t row = result->size_of_kind[kind];
    return row != KJ_NONE && spreads[row].size == result->recording->kinds[kind].size ? row
                                                                                      : KJ_NONE;
}

/* Gives each size row its heaviest exact size, and returns where each row's launches will start
 * in one list of them all; the last entry is that list's length. */
static size_t *choose_sizes(const struct kj_result *result, struct kj_spread *spreads)
{
    const struct kj_recording *recording = result->recording;
    struct kind_sums *sums = sum_kinds(result);
    double *heaviest_s = KJ_NEW(double, result->size_count);
    for (size_t i = 0; i < recording->kind_count; i++) {
        uint32_t row = result->size_of_kind[i];
        if (row != KJ_NONE && sums[i].time_s >= heaviest_s[row]) {
            heaviest_s[row] = sums[i].time_s;
            spreads[row].size = recording->kinds[i].size;
        }
    }
    size_t *starts = KJ_NEW(size_t, result->size_count + 1);
    for (uint32_t i = 0; i < recording->kind_count; i++) {
        uint32_t row = spread_of_kind(result, spreads, i);
        if (row == KJ_NONE)
            continue;
        starts[row + 1] += sums[i].launches;
        spreads[row].time_s += sums[i].time_s;
        spreads[row].overlap_share += sums[i].overlap_s;
    }
    for (size_t i = 0; i < result->size_count; i++) {
        starts[i + 1] += starts[i];
        spreads[i].overlap_share /= spreads[i].time_s;
    }
    free(heaviest_s);
    free(sums);
    return starts;
}

void kj_measure_spreads(const struct kj_result *result, struct kj_diagnosis *diagnosis)
{
    const struct kj_recording *recording = result->recording;
    struct kj_spread *spreads = diagnosis->spreads = KJ_NEW(struct kj_spread, result->size_count);
    diagnosis->timings = KJ_NEW(struct kj_kernel_timing, result->kernel_count);
    average_conditions(result, diagnosis);

    size_t *starts = choose_sizes(result, spreads), *filled = KJ_NEW(size_t, result->size_count);
    uint32_t *indices = KJ_NEW(uint32_t, starts[result->size_count]);
    for (uint32_t i = 0; i < recording->launch_count; i++) {
        uint32_t row = spread_of_kind(result, spreads, recording->launches[i].kind);
        if (row != KJ_NONE && kj_is_selected(result, &recording->launches[i]))
            indices[starts[row] + filled[row]++] = i;
    }
    for (size_t row = 0; row < result->size_count; row++) {
        uint32_t kernel = result->sizes[row].kernel;
        measure(result, &diagnosis->chips[result->kernels[kernel].device], indices + starts[row],
                filled[row], &spreads[row]);
        struct kj_kernel_timing *timing = &diagnosis->timings[kernel];
        if (!timing->spread || spreads[row].time_s > timing->spread->time_s)
            timing->spread = &spreads[row];
    }
    free(indices);
    free(filled);
    free(starts);
}
