/* Launches, time and energy of each row, from the fits. */
#include "analysis/model/estimates.h"
#include "analysis/statistics.h"
#include "analysis/steps.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

static const struct kj_device_row *device_of_size(const struct kj_result *result, uint32_t size)
{
    return &result->devices[result->kernels[result->sizes[size].kernel].device];
}

static bool has_energy(const struct kj_result *result, uint32_t size)
{
    const struct kj_device_row *device = device_of_size(result, size);
    for (size_t i = 0; i < device->sensor_count; i++)
        if (!result->sensors[device->sensors[i]].fitted)
            return false;
    const struct kj_tally *tally = &result->sizes[size].tally;
    return device->sensor_count && (tally->known_s > 0 || tally->time_s == 0);
}

static void add_portion(const struct kj_result *result, struct kj_portion portion, double *joules,
                        double *draws, size_t draw_count)
{
    const struct kj_device_row *device = device_of_size(result, portion.size);
    for (size_t i = 0; i < device->sensor_count; i++) {
        const struct kj_sensor_row *sensor = &result->sensors[device->sensors[i]];
        const struct kj_fit *fit = &sensor->fit;
        uint32_t column = sensor->column_of_size[portion.size];
        *joules += portion.share * fit->columns[column].energy_j;
        for (size_t draw = 0; draw < draw_count; draw++)
            draws[draw] +=
                portion.share * fit->draws[draw % fit->draw_count * sensor->column_count + column];
    }
}

struct kj_energy kj_energy_of(const struct kj_result *result, const struct kj_portion *portions,
                              size_t count)
{
    size_t draw_count = 0;
    for (size_t i = 0; i < result->sensor_count; i++)
        if (result->sensors[i].fitted && result->sensors[i].fit.draw_count > draw_count)
            draw_count = result->sensors[i].fit.draw_count;
    double joules = 0, *draws = KJ_NEW(double, draw_count);
    bool known = false;
    for (size_t i = 0; i < count; i++) {
        if (has_energy(result, portions[i].size)) {
            add_portion(result, portions[i], &joules, draws, draw_count);
            known = true;
        }
    }
    kj_sort_values(draws, draw_count);
    struct kj_energy energy = {joules, fmin(joules, kj_sorted_quantile(draws, draw_count, 0.025)),
                               fmax(joules, kj_sorted_quantile(draws, draw_count, 0.975))};
    free(draws);
    return kj_add_estimates(result, known ? energy : KJ_UNKNOWN_ENERGY, portions, count);
}

static void add_tally(struct kj_tally *sum, const struct kj_tally *part)
{
    sum->launches += part->launches;
    sum->time_s += part->time_s;
    if (!isnan(part->energy.joules)) {
        sum->known_s += part->known_s;
        sum->above_idle_j += part->above_idle_j;
    }
}

struct kj_tally kj_tally_of(const struct kj_result *result, const uint32_t *kernels, size_t count)
{
    struct kj_tally sum = {0};
    struct kj_portion *portions = NULL;
    size_t portion_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct kj_kernel_row *kernel = &result->kernels[kernels[i]];
        for (uint32_t j = kernel->first_size; j < kernel->first_size + kernel->size_count; j++) {
            *KJ_APPEND(portions, portion_count) = (struct kj_portion){j, 1};
            add_tally(&sum, &result->sizes[j].tally);
        }
    }
    sum.energy = kj_energy_of(result, portions, portion_count);
    if (isnan(sum.energy.joules))
        sum.above_idle_j = NAN;
    free(portions);
    return sum;
}

void kj_count_launches(struct kj_result *result)
{
    for (size_t i = 0; i < result->recording->launch_count; i++) {
        const struct kj_launch *launch = &result->recording->launches[i];
        if (!kj_is_selected(result, launch))
            continue;
        struct kj_tally *tally = &result->sizes[result->size_of_kind[launch->kind]].tally;
        tally->launches++;
        tally->time_s += kj_selected_time_s(result, launch);
        double from_s = fmax(launch->start_s, result->window.from_s);
        double to_s = fmin(launch->end_s, result->window.to_s);
        if (from_s < to_s)
            tally->known_s += to_s - from_s - kj_ranges_overlap_s(&result->gaps, from_s, to_s);
    }
}

/* Returns whether every sensor showed the size's launches directly. */
static bool tally_size(struct kj_result *result, uint32_t size)
{
    struct kj_tally *tally = &result->sizes[size].tally;
    tally->energy = kj_energy_of(result, &(struct kj_portion){size, 1}, 1);
    tally->above_idle_j = isnan(tally->energy.joules) ? NAN : 0;
    if (kj_is_estimated(result, result->kernels[result->sizes[size].kernel].device))
        tally->above_idle_j = tally->energy.joules - result->estimates->idle_j[size];
    const struct kj_device_row *device = device_of_size(result, size);
    bool resolved = true;
    for (size_t i = 0; !isnan(tally->energy.joules) && i < device->sensor_count; i++) {
        const struct kj_sensor_row *sensor = &result->sensors[device->sensors[i]];
        const struct kj_column_fit *column = &sensor->fit.columns[sensor->column_of_size[size]];
        tally->above_idle_j += column->above_idle_j;
        resolved &= column->resolved;
    }
    return resolved;
}

void kj_tally_energy(struct kj_result *result)
{
    result->outside_j = kj_total_holds_estimated(result) ? NAN : result->energy_j;
    for (uint32_t i = 0; i < result->kernel_count; i++) {
        struct kj_kernel_row *kernel = &result->kernels[i];
        bool resolved = true;
        for (uint32_t j = 0; j < kernel->size_count; j++)
            resolved &= tally_size(result, kernel->first_size + j);
        kernel->tally = kj_tally_of(result, &i, 1);
        if (isnan(kernel->tally.energy.joules))
            continue;
        kernel->basis = resolved || kernel->replayed ? KJ_MEASURED : KJ_FITTED;
        if (kj_is_estimated(result, kernel->device))
            kernel->basis = KJ_ESTIMATED;
        else
            result->outside_j -= kernel->tally.energy.joules;
    }
}

int kj_heavier_first(const struct kj_tally *a, const struct kj_tally *b)
{
    double a_j = fmax(-1, a->energy.joules), b_j = fmax(-1, b->energy.joules);
    if (a_j != b_j)
        return a_j > b_j ? -1 : 1;
    return (a->time_s < b->time_s) - (a->time_s > b->time_s);
}

static int heaviest_first(const void *first, const void *second)
{
    const struct kj_kernel_row *const *a = first, *const *b = second;
    int order = kj_heavier_first(&(*a)->tally, &(*b)->tally);
    return order ? order : (*a > *b) - (*a < *b);
}

void kj_rank_kernels(struct kj_result *result)
{
    const struct kj_kernel_row **rows = KJ_NEW(const struct kj_kernel_row *, result->kernel_count);
    for (size_t i = 0; i < result->kernel_count; i++)
        rows[i] = &result->kernels[i];
    qsort(rows, result->kernel_count, sizeof *rows, heaviest_first);
    result->ranking = KJ_NEW(uint32_t, result->kernel_count);
    for (size_t i = 0; i < result->kernel_count; i++)
        result->ranking[i] = (uint32_t)(rows[i] - result->kernels);
    free(rows);
}
