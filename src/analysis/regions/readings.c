#include "analysis/regions/readings.h"

#include "analysis/statistics.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* An edge is judged from the power between one and two blurs to either side of it, which another
 * edge leaves alone only from three blurs away. */
static const double CLEAR_BLURS = 3;

static double long_spacing_s(const struct kj_ledger *ledger)
{
    double *spans = KJ_NEW(double, ledger->step_count);
    size_t count = 0;
    for (size_t i = 0; i < ledger->step_count; i++)
        if (!ledger->steps[i].unknown)
            spans[count++] = ledger->steps[i].to_s - ledger->steps[i].from_s;
    kj_sort_values(spans, count);
    double spacing_s = kj_sorted_quantile(spans, count, 0.99);
    free(spans);
    return spacing_s;
}

static void find_response(struct kj_gauge *gauge, const struct kj_sensor_row *sensor)
{
    const struct kj_sensor_info *info = &sensor->series->info;
    struct kj_response response = sensor->fitted ? sensor->fit.response : sensor->response;
    double spacing_s = long_spacing_s(&sensor->ledger);
    double lag_s = fmax(0, response.lag_s), window_s = fmax(0, response.window_s);
    gauge->late_s = kj_dead_time_s(&response) + lag_s;
    if (isnan(response.lag_s) && info->sampling == KJ_POINT)
        lag_s = fmax(info->period_s, spacing_s);
    gauge->blur_s = spacing_s + info->period_s + window_s / 2 + 2 * lag_s;
}

/* The mean power between two times; NAN where the readings there are too few to tell. */
static double quiet_w(const struct kj_ledger *ledger, double from_s, double to_s)
{
    return to_s - from_s > 2 * ledger->spacing_s
               ? kj_ledger_energy(ledger, from_s, to_s) / (to_s - from_s)
               : NAN;
}

static void find_levels(struct kj_gauge *gauge, const struct kj_result *result,
                        const struct kj_sensor_row *sensor)
{
    size_t count;
    struct kj_power_reading *readings =
        kj_power_readings(&sensor->ledger, &sensor->series->info, &count);
    double *watts = KJ_NEW(double, count);
    for (size_t i = 1; i < count && sensor->series->info.quantity == KJ_POWER; i++)
        watts[i] = fabs(readings[i].watts - readings[i - 1].watts);
    gauge->noise_w = kj_median(watts, count);
    for (size_t i = 0; i < count; i++)
        watts[i] = readings[i].watts;
    kj_sort_values(watts, count);
    struct kj_time_range extent = kj_ledger_extent(&sensor->ledger);
    double resting_w = quiet_w(&sensor->ledger, extent.from_s, result->recording->start_s);
    gauge->idle_w = sensor->fitted ? sensor->fit.idle_w : resting_w;
    /* Readings that all lie amid work show a mean, and moments may be far below that. */
    gauge->floor_w =
        isnan(resting_w) ? 0 : fmax(0, fmin(resting_w, kj_sorted_quantile(watts, count, 0.01)));
    gauge->peak_w = kj_sorted_quantile(watts, count, 0.999);
    double limit_w = sensor->series->info.limit_w;
    gauge->ceiling_w = limit_w > 0 ? fmax(gauge->peak_w, 1.25 * limit_w) : 10 * gauge->peak_w;
    free(watts);
    free(readings);
}

struct kj_gauge kj_gauge_of(const struct kj_result *result, uint32_t sensor)
{
    struct kj_gauge gauge = {.ledger = &result->sensors[sensor].ledger};
    find_response(&gauge, &result->sensors[sensor]);
    find_levels(&gauge, result, &result->sensors[sensor]);
    return gauge;
}

static double read_j(const struct kj_gauge *gauge, double from_s, double to_s)
{
    return kj_ledger_energy(gauge->ledger, from_s + gauge->late_s, to_s + gauge->late_s);
}

/* What must be added to the energy read up to an edge, if the power on one side of it (-1 or 1)
 * held right up to it. 0 where that side has no readings. */
static double correction_j(const struct kj_gauge *gauge, double edge_s, int side)
{
    double near_s = edge_s + side * gauge->blur_s, far_s = near_s + side * gauge->blur_s;
    struct kj_time_range extent = kj_ledger_extent(gauge->ledger);
    if (far_s + gauge->late_s < extent.from_s || far_s + gauge->late_s > extent.to_s)
        return 0;
    return read_j(gauge, edge_s, near_s) - read_j(gauge, near_s, far_s);
}

static struct kj_energy edge_correction(const struct kj_gauge *gauge, double edge_s)
{
    double before_j = correction_j(gauge, edge_s, -1), after_j = correction_j(gauge, edge_s, 1);
    return (struct kj_energy){(before_j + after_j) / 2, fmin(0, fmin(before_j, after_j)),
                              fmax(0, fmax(before_j, after_j))};
}

/* Ranges so close together that only their outer edges can be seen. */
struct cluster {
    double from_s, to_s;
    double covered_s, read_j;
};

static struct kj_energy long_cluster(const struct kj_gauge *gauge, struct cluster cluster)
{
    struct kj_energy start = edge_correction(gauge, cluster.from_s);
    struct kj_energy end = edge_correction(gauge, cluster.to_s);
    double whole_j = read_j(gauge, cluster.from_s, cluster.to_s);
    double holes_s = cluster.to_s - cluster.from_s - cluster.covered_s;
    double share = cluster.covered_s / (cluster.to_s - cluster.from_s);
    return (struct kj_energy){cluster.read_j + share * (end.joules - start.joules),
                              whole_j + end.low_j - start.high_j -
                                  holes_s * fmin(gauge->ceiling_w, 4 * gauge->peak_w),
                              whole_j + end.high_j - start.low_j - holes_s * gauge->floor_w};
}

static struct kj_energy short_cluster(const struct kj_gauge *gauge, struct cluster cluster)
{
    double span_s = cluster.to_s - cluster.from_s, joules = cluster.read_j;
    /* What stands out from its surroundings is its own, unless it would drown in their noise. */
    if (cluster.covered_s > gauge->blur_s / 4)
        joules += cluster.covered_s / span_s *
                  (correction_j(gauge, cluster.to_s, 1) - correction_j(gauge, cluster.from_s, -1));
    return (struct kj_energy){joules, 0, INFINITY};
}

static struct kj_energy cluster_energy(const struct kj_gauge *gauge, struct cluster cluster)
{
    bool is_long = cluster.to_s - cluster.from_s >= CLEAR_BLURS * gauge->blur_s;
    struct kj_energy energy = (is_long ? long_cluster : short_cluster)(gauge, cluster);
    struct kj_time_range extent = kj_ledger_extent(gauge->ledger);
    double from_s = fmax(cluster.from_s - 2 * gauge->blur_s, extent.from_s - gauge->late_s);
    double to_s = fmin(cluster.to_s + 2 * gauge->blur_s, extent.to_s - gauge->late_s);
    double most_j =
        fmin(gauge->ceiling_w * cluster.covered_s,
             read_j(gauge, from_s, to_s) - gauge->floor_w * (to_s - from_s - cluster.covered_s));
    most_j = fmax(most_j, cluster.read_j);
    double least_j = fmin(gauge->floor_w * cluster.covered_s, cluster.read_j);
    energy.joules = kj_clamp(energy.joules, least_j, most_j);
    energy.low_j = kj_clamp(energy.low_j, least_j, energy.joules);
    energy.high_j = kj_clamp(energy.high_j, energy.joules, most_j);
    return energy;
}

struct kj_energy kj_gauge_energy(const struct kj_gauge *gauge, const struct kj_ranges *ranges)
{
    struct kj_energy sum = {0, 0, 0};
    double time_s = 0;
    for (size_t i = 0; i < ranges->count;) {
        struct cluster cluster = {.from_s = ranges->items[i].from_s};
        do {
            struct kj_time_range range = ranges->items[i++];
            cluster.to_s = range.to_s;
            cluster.covered_s += range.to_s - range.from_s;
            cluster.read_j += read_j(gauge, range.from_s, range.to_s);
        } while (i < ranges->count &&
                 ranges->items[i].from_s - cluster.to_s < CLEAR_BLURS * gauge->blur_s);
        sum = kj_energy_sum(sum, cluster_energy(gauge, cluster));
        time_s += cluster.covered_s;
    }
    double noise_j = 2 * gauge->noise_w * sqrt(time_s * gauge->blur_s);
    return (struct kj_energy){sum.joules, fmax(0, sum.low_j - noise_j), sum.high_j + noise_j};
}
