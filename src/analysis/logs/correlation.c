#include "analysis/fourier.h"
#include "analysis/logs/shape.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BINS = 1 << 17, ENOUGH_BINS = 2048, FEWEST_BINS = 64 };

struct signal {
    struct kj_grid grid;
    double complex *spectrum;
    double *sums, *squares; /* of the bins before each */
};

static struct kj_grid grid_over(struct kj_time_range range, double bin_s)
{
    return (struct kj_grid){range.from_s, bin_s,
                            (size_t)fmax(1, (range.to_s - range.from_s) / bin_s)};
}

/* A load that changes within a bin would not match itself half a bin on. With bins to spare, each
 * becomes the mean of three. */
static void blur(double *bins, size_t count)
{
    double before = bins[0];
    for (size_t i = 0; i + 1 < count; i++) {
        double mean = (before + bins[i] + bins[i + 1]) / 3;
        before = bins[i];
        bins[i] = mean;
    }
}

static struct signal prepare(const struct kj_shape *shape, struct kj_grid grid, size_t size,
                             bool blurred)
{
    struct signal signal = {grid, KJ_NEW(double complex, size), KJ_NEW(double, grid.count + 1),
                            KJ_NEW(double, grid.count + 1)};
    double *bins = kj_shape_bins(shape, grid, 1), mean = 0;
    if (blurred)
        blur(bins, grid.count);
    for (size_t i = 0; i < grid.count; i++)
        mean += bins[i] / (double)grid.count;
    for (size_t i = 0; i < grid.count; i++) {
        double value = fabs(bins[i] - mean) > 1e-9 * mean ? bins[i] - mean : 0;
        signal.spectrum[i] = value;
        signal.sums[i + 1] = signal.sums[i] + value;
        signal.squares[i + 1] = signal.squares[i] + value * value;
    }
    free(bins);
    kj_fourier_transform(signal.spectrum, size, -1);
    return signal;
}

static void release(struct signal *signal)
{
    free(signal->spectrum);
    free(signal->sums);
    free(signal->squares);
}

/* The summed squares about the mean; 0 for a stretch that is flat beside the whole. */
static double spread(const struct signal *signal, size_t first, size_t count, double *sum)
{
    *sum = signal->sums[first + count] - signal->sums[first];
    double squares =
        signal->squares[first + count] - signal->squares[first] - *sum * *sum / (double)count;
    return squares > 1e-6 * signal->squares[signal->grid.count] ? squares : 0;
}

/* Of the log's bins from `first` with the reference's from `other`, over their overlap. */
static double pearson(const struct signal *log, size_t first, const struct signal *reference,
                      size_t other, double products, double least_count)
{
    size_t count = log->grid.count - first < reference->grid.count - other
                       ? log->grid.count - first
                       : reference->grid.count - other;
    double sum, other_sum,
        spreads = spread(log, first, count, &sum) * spread(reference, other, count, &other_sum);
    if ((double)count < least_count || !(spreads > 0))
        return 0;
    return fmin(1, (products - sum * other_sum / (double)count) / sqrt(spreads));
}

void kj_correlate(const struct kj_shape *log, const struct kj_shape *reference,
                  struct kj_correlation *correlation)
{
    /* That nothing runs before and after the launches is part of their shape. */
    double margin_s = reference->series
                          ? 0
                          : fmax(kj_shape_length(reference) / 10,
                                 fmax(3 * log->spacing_s, fmin(2, kj_shape_length(reference))));
    struct kj_time_range padded = {reference->extent.from_s - margin_s,
                                   reference->extent.to_s + margin_s};
    double length_s = padded.to_s - padded.from_s, shorter_s = fmin(length_s, kj_shape_length(log));
    double bin_s = fmax(fmax(fmax(log->spacing_s, reference->spacing_s) / 2,
                             (length_s + kj_shape_length(log)) / MOST_BINS),
                        fmax(shorter_s / ENOUGH_BINS, fmin(0.1, shorter_s / FEWEST_BINS)));
    struct kj_grid log_grid = grid_over(log->extent, bin_s), grid = grid_over(padded, bin_s);
    size_t count = log_grid.count + grid.count - 1, size = 2, before = log_grid.count - 1;
    while (size < count)
        size *= 2;

    bool blurred = 2 * shorter_s > ENOUGH_BINS * bin_s;
    struct signal moved = prepare(log, log_grid, size, blurred),
                  fixed = prepare(reference, grid, size, blurred);
    for (size_t i = 0; i < size; i++)
        fixed.spectrum[i] *= conj(moved.spectrum[i]) / (double)size;
    kj_fourier_transform(fixed.spectrum, size, 1);
    *correlation = (struct kj_correlation){
        KJ_NEW(double, count),
        {grid.from_s - log_grid.from_s - (double)before * bin_s, bin_s, count},
        shorter_s};
    double least_count = fmax(4, 0.6 * fmin(length_s - margin_s, shorter_s) / bin_s);
    for (size_t i = 0; i < count; i++)
        correlation->values[i] =
            pearson(&moved, i < before ? before - i : 0, &fixed, i < before ? 0 : i - before,
                    creal(fixed.spectrum[(i + size - before) % size]), least_count);
    release(&moved);
    release(&fixed);
}

struct kj_peak kj_highest_peak(const struct kj_correlation *correlation, double from_s, double to_s)
{
    struct kj_grid offsets = correlation->offsets;
    struct kj_peak peak = {NAN, 0};
    double first =
        fmin(fmax(0, ceil((from_s - offsets.from_s) / offsets.bin_s)), (double)offsets.count);
    for (size_t i = (size_t)first;
         i < offsets.count && offsets.from_s + (double)i * offsets.bin_s <= to_s; i++)
        if (correlation->values[i] > peak.value)
            peak = (struct kj_peak){offsets.from_s + (double)i * offsets.bin_s,
                                    correlation->values[i]};
    return peak;
}
