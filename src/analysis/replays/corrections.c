/* Puts what the replays measured into the fit of the program's own run. A replayed kernel takes its
 * replay's power, and the others move with it as the fit's draws say they must. */
#include "analysis/fit/numbers.h"
#include "analysis/replays/replays.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* 95 % margins, as parts of the power above idle, for launches unlike the one replayed. They are
 * how far replays of one kernel differed from each other in a training step of ResNet-50. */
static const double OTHER_SIZE = 0.8, OTHER_DURATION = 0.5;
/* Dynamic power goes with about this power of the clock. */
static const double CLOCK_EXPONENT = 2.5;
/* A kernel counts as measured once replays cover this much of its time. */
static const double MOST = 0.9;
static const double Z_95 = 1.96;

struct estimate {
    double watts, margin_w;
    double known_s;
    bool faithful; /* the replays ran as the program's launches did */
};

/* With warm caches a repeat is faster. The program's launches then draw as much, or spread the same
 * energy over more time and draw this part less; we take the middle. */
static double speed_up_of(const struct kj_replay_row *row)
{
    return 1 - row->launch_s / kj_clamp(row->launch_s, row->own_shortest_s, row->own_longest_s);
}

/* How far the program's launches may be from what their replay suggests. */
static double doubt_of(const struct kj_replay_row *row)
{
    double speed = 0.75 * fabs(speed_up_of(row));
    double clock = fmax(0, CLOCK_EXPONENT * fabs(row->own_clock_hz / row->clock_hz - 1));
    double variety = OTHER_DURATION * fmax(0, 1 - row->own_shortest_s / row->own_longest_s);
    return hypot(fmax(speed, clock), variety);
}

static bool ran_as_the_program_did(const struct kj_result *result, const struct kj_replay_row *row)
{
    return !isnan(row->power.watts) && isnan(row->held_hz) &&
           (!row->units || row->units == result->devices[row->device].info->compute_units);
}

static struct estimate estimate_size(const struct kj_result *result, uint32_t size)
{
    double covered_s = 0, joules = 0, margin_j = 0, extra_j = 0, doubt_j = 0;
    for (size_t i = 0; i < result->replays->count; i++) {
        const struct kj_replay_row *row = &result->replays->rows[i];
        if (row->size != size || !ran_as_the_program_did(result, row))
            continue;
        double own_extra_j = row->own_s * fabs(row->power.watts - fmax(0, row->power.idle_w));
        covered_s += row->own_s;
        joules += row->own_s * row->power.watts - own_extra_j * fmax(0, speed_up_of(row)) / 2;
        margin_j += row->own_s * kj_margin_w(&row->power);
        extra_j += own_extra_j;
        doubt_j += own_extra_j * doubt_of(row);
    }
    const struct kj_tally *tally = &result->sizes[size].tally;
    doubt_j = hypot(doubt_j, extra_j * OTHER_SIZE * fmax(0, 1 - covered_s / tally->time_s));
    return (struct estimate){joules / covered_s, hypot(margin_j, doubt_j) / covered_s,
                             tally->known_s, doubt_j < 0.1 * joules};
}

static double *draw_of(const struct kj_sensor_row *sensor, size_t draw, size_t column)
{
    return &sensor->fit.draws[draw * sensor->column_count + column];
}

static double covariance(const struct kj_sensor_row *sensor, size_t a, size_t b)
{
    double sum = 0, sum_a = 0, sum_b = 0, count = (double)sensor->fit.draw_count;
    for (size_t draw = 0; draw < sensor->fit.draw_count; draw++) {
        double first = *draw_of(sensor, draw, a) - *draw_of(sensor, 0, a);
        double second = *draw_of(sensor, draw, b) - *draw_of(sensor, 0, b);
        sum += first * second;
        sum_a += first;
        sum_b += second;
    }
    return (sum - sum_a * sum_b / count) / count;
}

static void move_column(struct kj_column_fit *column, double by_j)
{
    by_j = fmax(by_j, -column->energy_j);
    if (column->energy_j > 0)
        column->power_w *= 1 + by_j / column->energy_j;
    column->energy_j += by_j;
    column->above_idle_j += by_j;
}

/* `settled` marks the size rows that a replay has set. */
static void pin_column(const struct kj_result *result, struct kj_sensor_row *sensor, uint32_t size,
                       double joules, double sd_j, const bool *settled)
{
    struct kj_fit *fit = &sensor->fit;
    uint32_t pinned = sensor->column_of_size[size];
    uint64_t seed = size + 1;
    double *moves_j = KJ_NEW(double, fit->draw_count);
    for (size_t draw = 0; draw < fit->draw_count; draw++)
        moves_j[draw] = joules + sd_j * kj_random_normal(&seed) - *draw_of(sensor, draw, pinned);
    double move_j = joules - fit->columns[pinned].energy_j;
    double variance = covariance(sensor, pinned, pinned);
    /* Far beyond the draws, they no longer say how the others move. */
    bool follow = variance > 0 && fabs(move_j) < 5 * sqrt(variance + sd_j * sd_j);
    for (uint32_t other = 0; follow && other < result->size_count; other++) {
        uint32_t column = sensor->column_of_size[other];
        if (column == KJ_NONE || settled[other])
            continue;
        double gain = covariance(sensor, column, pinned) / variance;
        move_column(&fit->columns[column], gain * move_j);
        for (size_t draw = 0; draw < fit->draw_count; draw++)
            *draw_of(sensor, draw, column) =
                fmax(0, *draw_of(sensor, draw, column) + gain * moves_j[draw]);
    }
    move_column(&fit->columns[pinned], move_j);
    for (size_t draw = 0; draw < fit->draw_count; draw++)
        *draw_of(sensor, draw, pinned) = fmax(0, *draw_of(sensor, draw, pinned) + moves_j[draw]);
    free(moves_j);
}

/* A replay that is unlike the program's launches is used only where the fit knows even less. */
static void settle_size(struct kj_result *result, uint32_t size, bool *settled)
{
    struct estimate estimate = estimate_size(result, size);
    struct kj_energy fitted = kj_energy_of(result, &(struct kj_portion){size, 1}, 1);
    double joules = estimate.watts * estimate.known_s;
    double margin_j = estimate.margin_w * estimate.known_s;
    if (!(joules > 0 && fitted.joules > 0) ||
        (!estimate.faithful && 2 * margin_j > fitted.high_j - fitted.low_j))
        return;
    settled[size] = true;
    const struct kj_device_row *device =
        &result->devices[result->kernels[result->sizes[size].kernel].device];
    for (size_t i = 0; i < device->sensor_count; i++) {
        struct kj_sensor_row *sensor = &result->sensors[device->sensors[i]];
        double share = sensor->fit.columns[sensor->column_of_size[size]].energy_j / fitted.joules;
        pin_column(result, sensor, size, share * joules, share * margin_j / Z_95, settled);
    }
}

/* Kernels cannot have used more than the sensor measured. */
static void keep_within_total(const struct kj_result *result, struct kj_sensor_row *sensor,
                              const bool *settled)
{
    double excess_j = -sensor->accounted_j, settled_j = 0;
    for (uint32_t size = 0; size < result->size_count; size++) {
        uint32_t column = sensor->column_of_size[size];
        double joules = column == KJ_NONE ? 0 : sensor->fit.columns[column].energy_j;
        excess_j += joules;
        settled_j += settled[size] ? joules : 0;
    }
    for (uint32_t size = 0; excess_j > 0 && settled_j > 0 && size < result->size_count; size++) {
        uint32_t column = sensor->column_of_size[size];
        if (column == KJ_NONE || !settled[size])
            continue;
        struct kj_column_fit *fit = &sensor->fit.columns[column];
        double by_j = -fit->energy_j * fmin(1, excess_j / settled_j);
        move_column(fit, by_j);
        /* Half of the draws stay, so that the interval spans both figures. */
        for (size_t draw = 0; draw < sensor->fit.draw_count; draw += 2)
            *draw_of(sensor, draw, column) = fmax(0, *draw_of(sensor, draw, column) + by_j);
    }
}

void kj_correct_fits(struct kj_result *result)
{
    bool *settled = KJ_NEW(bool, result->size_count);
    for (uint32_t size = 0; size < result->size_count; size++)
        settle_size(result, size, settled);
    for (size_t i = 0; i < result->sensor_count; i++)
        if (result->sensors[i].fitted)
            keep_within_total(result, &result->sensors[i], settled);
    for (size_t i = 0; i < result->kernel_count; i++) {
        struct kj_kernel_row *kernel = &result->kernels[i];
        double all_s = 0, settled_s = 0;
        for (uint32_t size = kernel->first_size; size < kernel->first_size + kernel->size_count;
             size++) {
            all_s += result->sizes[size].tally.time_s;
            settled_s += settled[size] ? result->sizes[size].tally.time_s : 0;
        }
        kernel->replayed = settled_s > MOST * all_s;
    }
    free(settled);
}
