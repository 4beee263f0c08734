#include "analysis/regions/fit.h"

#include "analysis/regions/regions.h"
#include "analysis/statistics.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 64, MOST_SETS = 128, MOST_REGIONS = 500000 };

struct kj_region_fits {
    const struct kj_result *result;
    bool divided;
    /* The run, cut wherever the set of open rows changes. The kind of each piece is its set. */
    struct kj_launch *pieces;
    size_t piece_count;
    uint64_t sets[MOST_SETS];
    uint32_t set_count;
    struct attempt {
        bool made, worked;
        struct kj_fit fit;
    } * attempts; /* per sensor */
};

struct edge {
    double time_s;
    uint32_t row;
    int change;
};

struct kj_region_fits *kj_region_fits_new(const struct kj_result *result)
{
    struct kj_region_fits *fits = KJ_NEW(struct kj_region_fits, 1);
    fits->result = result;
    fits->attempts = KJ_NEW(struct attempt, result->sensor_count);
    return fits;
}

void kj_region_fits_free(struct kj_region_fits *fits)
{
    for (size_t i = 0; i < fits->result->sensor_count; i++)
        if (fits->attempts[i].worked)
            kj_fit_free(&fits->attempts[i].fit);
    free(fits->attempts);
    free(fits->pieces);
    free(fits);
}

static bool add_piece(struct kj_region_fits *fits, uint64_t set, double from_s, double to_s)
{
    if (!(from_s < to_s))
        return true;
    uint32_t kind = 0;
    while (kind < fits->set_count && fits->sets[kind] != set)
        kind++;
    if (kind == MOST_SETS)
        return false;
    fits->sets[kind] = set;
    fits->set_count += kind == fits->set_count;
    *KJ_APPEND(fits->pieces, fits->piece_count) =
        (struct kj_launch){from_s, to_s, NAN, kind, KJ_NONE};
    return true;
}

static int by_time(const void *first, const void *second)
{
    const struct edge *a = first, *b = second;
    return (a->time_s > b->time_s) - (a->time_s < b->time_s);
}

static void divide_run(struct kj_region_fits *fits)
{
    const struct kj_recording *recording = fits->result->recording;
    const struct kj_regions *regions = fits->result->regions;
    fits->divided = true;
    if (regions->count > MOST_ROWS || recording->region_count > MOST_REGIONS)
        return;
    size_t count = 2 * recording->region_count;
    struct edge *edges = KJ_NEW(struct edge, count);
    for (size_t i = 0; i < recording->region_count; i++) {
        uint32_t row = regions->row_of_name[recording->regions[i].name];
        edges[2 * i] = (struct edge){recording->regions[i].begin_s, row, 1};
        edges[2 * i + 1] = (struct edge){regions->ends_s[i], row, -1};
    }
    qsort(edges, count, sizeof *edges, by_time);
    int open[MOST_ROWS] = {0};
    uint64_t set = 0;
    double since_s = recording->start_s;
    bool fitting = true;
    for (const struct edge *edge = edges; fitting && edge < edges + count; edge++) {
        fitting = add_piece(fits, set, since_s, edge->time_s);
        since_s = edge->time_s;
        open[edge->row] += edge->change;
        uint64_t bit = UINT64_C(1) << edge->row;
        set = open[edge->row] > 0 ? set | bit : set & ~bit;
    }
    if (!fitting || !add_piece(fits, 0, since_s, fmax(recording->end_s, fits->result->window.to_s)))
        fits->piece_count = 0;
    free(edges);
}

static bool fit_sets(const struct kj_region_fits *fits, const struct kj_sensor_row *sensor,
                     struct kj_fit *fit)
{
    const struct kj_result *result = fits->result;
    const struct kj_sensor_info *info = &sensor->series->info;
    struct kj_fit_column columns[MOST_SETS];
    uint32_t column_of_kind[MOST_SETS];
    for (uint32_t i = 0; i < fits->set_count; i++) {
        columns[i] = (struct kj_fit_column){.family = i, .activity = KJ_KERNEL};
        column_of_kind[i] = i;
    }
    size_t count;
    struct kj_power_reading *readings = kj_power_readings(&sensor->ledger, info, &count);
    struct kj_fit_problem problem = {.readings = readings,
                                     .reading_count = count,
                                     .launches = fits->pieces,
                                     .launch_count = fits->piece_count,
                                     .column_of_kind = column_of_kind,
                                     .columns = columns,
                                     .column_count = fits->set_count,
                                     .window = result->window,
                                     .gaps = result->gaps.items,
                                     .gap_count = result->gaps.count,
                                     .total_j = sensor->accounted_j,
                                     .context = {NAN, NAN},
                                     .response = sensor->response,
                                     .limit_w = info->limit_w > 0 ? info->limit_w : NAN};
    struct kj_error cause;
    bool worked = kj_fit_power(&problem, fit, &cause);
    free(readings);
    return worked;
}

static bool holds(const struct kj_region_fits *fits, uint32_t set, uint32_t row)
{
    return fits->sets[set] >> row & 1;
}

struct kj_energy kj_fitted_region_energy(struct kj_region_fits *fits, uint32_t sensor, uint32_t row)
{
    struct attempt *attempt = &fits->attempts[sensor];
    if (!fits->divided)
        divide_run(fits);
    if (!attempt->made && fits->piece_count)
        attempt->worked = fit_sets(fits, &fits->result->sensors[sensor], &attempt->fit);
    attempt->made = true;
    if (!attempt->worked)
        return KJ_UNKNOWN_ENERGY;
    const struct kj_fit *fit = &attempt->fit;
    double joules = 0, *draws = KJ_NEW(double, fit->draw_count);
    for (uint32_t set = 0; set < fits->set_count; set++) {
        uint32_t partner = fit->group_of_family[set];
        if (partner != KJ_NONE && holds(fits, partner, row) != holds(fits, set, row))
            joules = NAN;
        if (!holds(fits, set, row))
            continue;
        joules += fit->columns[set].energy_j;
        for (size_t draw = 0; draw < fit->draw_count; draw++)
            draws[draw] += fit->draws[draw * fits->set_count + set];
    }
    kj_sort_values(draws, fit->draw_count);
    struct kj_energy energy = {joules,
                               fmin(joules, kj_sorted_quantile(draws, fit->draw_count, 0.025)),
                               fmax(joules, kj_sorted_quantile(draws, fit->draw_count, 0.975))};
    free(draws);
    return isnan(joules) ? KJ_UNKNOWN_ENERGY : energy;
}
