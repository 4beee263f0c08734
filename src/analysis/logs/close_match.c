/* At each offset, a least-squares fit of the log to the kernels as an averaging sensor sees them.
 */
#include "analysis/fit/numbers.h"
#include "analysis/logs/shape.h"
#include "os/memory.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 8, MOST_BINS = 6000, MOST_STEPS = 400 };
static const double LONGEST_WINDOW_S = 1.5;

struct search {
    double *log, log_squares; /* about its mean */
    size_t log_count;
    double *reference; /* in rows, each longer than the log by all steps and the longest window */
    size_t rows, row_length, steps, longest_window;
};

static double *average_rows(const struct search *search, size_t window)
{
    double *averaged = KJ_NEW(double, search->rows * search->row_length);
    for (size_t row = 0; row < search->rows; row++) {
        const double *bins = search->reference + row * search->row_length;
        double sum = 0;
        for (size_t i = 0; i < search->row_length; i++) {
            sum += bins[i] - (i >= window ? bins[i - window] : 0);
            averaged[row * search->row_length + i] = sum / (double)window;
        }
    }
    return averaged;
}

/* Of the rows, over the stretch that lies beside the log. */
struct moments {
    double sums[MOST_ROWS], products[MOST_ROWS][MOST_ROWS];
};

static void add_bin(const struct search *search, const double *bin, double weight,
                    struct moments *moments)
{
    for (size_t i = 0; i < search->rows; i++) {
        double value = weight * bin[i * search->row_length];
        moments->sums[i] += value;
        for (size_t j = 0; j < search->rows; j++)
            moments->products[i][j] += value * bin[j * search->row_length];
    }
}

static double misfit_at(const struct search *search, const double *first_bin,
                        const struct moments *moments)
{
    size_t rows = search->rows;
    double matrix[MOST_ROWS * MOST_ROWS], along[MOST_ROWS], watts[MOST_ROWS],
        count = (double)search->log_count;
    for (size_t i = 0; i < rows; i++) {
        watts[i] = along[i] = cblas_ddot((int)search->log_count, search->log, 1,
                                         first_bin + i * search->row_length, 1);
        for (size_t j = 0; j < rows; j++)
            matrix[i * rows + j] =
                moments->products[i][j] - moments->sums[i] * moments->sums[j] / count;
        matrix[i * rows + i] += 1e-6 * (1 + moments->products[i][i]);
    }
    kj_factor(matrix, rows);
    kj_factor_solve(matrix, rows, watts);
    /* Work draws power: a log that falls whenever kernels run is half a period out. */
    double drawn = cblas_ddot((int)rows, watts, 1, moments->sums, 1);
    return drawn < -1e-3 * sqrt(search->log_squares * count)
               ? 1
               : 1 - cblas_ddot((int)rows, watts, 1, along, 1) / search->log_squares;
}

/* `best->offset_s` counts steps here. */
static void try_window(const struct search *search, size_t window, struct kj_close_match *best)
{
    double *averaged = average_rows(search, window);
    const double *first = averaged + search->longest_window;
    struct moments moments = {{0}, {{0}}};
    for (size_t i = 0; i < search->log_count; i++)
        add_bin(search, first + i, 1, &moments);
    for (size_t step = 0; step <= search->steps; step++) {
        double misfit = misfit_at(search, first + step, &moments);
        if (misfit < best->misfit) {
            best->misfit = misfit;
            best->offset_s = (double)step;
        }
        add_bin(search, first + step, -1, &moments);
        add_bin(search, first + step + search->log_count, 1, &moments);
    }
    free(averaged);
}

static size_t count_edges(const double *bins, size_t count)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, bins[i]);
        high = fmax(high, bins[i]);
    }
    size_t edges = 0;
    for (size_t i = 0; i < count; i++)
        edges += edges % 2 ? bins[i] < low + (high - low) / 3 : bins[i] > high - (high - low) / 3;
    return edges;
}

static void centre_log(struct search *search)
{
    double mean = 0;
    for (size_t i = 0; i < search->log_count; i++)
        mean += search->log[i] / (double)search->log_count;
    for (size_t i = 0; i < search->log_count; i++) {
        search->log[i] -= mean;
        search->log_squares += kj_square(search->log[i]);
    }
    if (search->log_squares < kj_square(1e-6 * mean))
        search->log_squares = 0;
}

struct kj_close_match kj_match_closely(const struct kj_shape *log, const struct kj_shape *reference,
                                       double offset_s, double reach_s)
{
    struct kj_close_match best = {0, 1, 0};
    double bin_s = fmax(log->spacing_s / 4, 2 * reach_s / MOST_STEPS),
           margin_s = reference->series ? 0 : 2 * reach_s;
    double from_s = fmax(log->extent.from_s, reference->extent.from_s - margin_s - offset_s);
    double bins =
        (fmin(log->extent.to_s, reference->extent.to_s + margin_s - offset_s) - from_s) / bin_s;
    if (!(bins * bin_s > 6 * log->spacing_s && bins > 8))
        return (struct kj_close_match){offset_s, 1, 0};

    size_t half = (size_t)ceil(reach_s / bin_s);
    struct search search = {
        .log_count = (size_t)fmin(bins, MOST_BINS),
        .rows = reference->series ? 1 : MOST_ROWS,
        .steps = 2 * half,
        .longest_window =
            (size_t)(fmax(fmin(reach_s, LONGEST_WINDOW_S), log->spacing_s) / bin_s) + 1};
    /* Many kernels would explain a few readings at any offset. */
    if ((double)search.log_count * bin_s < 8 * MOST_ROWS * log->spacing_s)
        search.rows = 1;
    search.row_length = search.longest_window + search.steps + search.log_count + 1;
    double lowest_s = offset_s - (double)half * bin_s;
    search.log = kj_shape_bins(log, (struct kj_grid){from_s, bin_s, search.log_count}, 1);
    search.reference =
        kj_shape_bins(reference,
                      (struct kj_grid){from_s + lowest_s - (double)search.longest_window * bin_s,
                                       bin_s, search.row_length},
                      search.rows);
    centre_log(&search);
    for (size_t window = 1; search.log_squares > 0 && window <= search.longest_window;
         window += window / 2 + 1)
        try_window(&search, window, &best);
    best.offset_s = best.misfit < 1 ? lowest_s + best.offset_s * bin_s : offset_s;
    best.edges = count_edges(search.reference, search.row_length);
    free(search.log);
    free(search.reference);
    return best;
}
