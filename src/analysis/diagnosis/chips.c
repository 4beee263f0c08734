#include "analysis/diagnosis/chips.h"

#include "analysis/steps.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No clock reacts to a pause as brief as this. */
static const double BRIEF_S = 200e-6;

static double either_reason(double a, double b)
{
    return kj_throttle_bits(a) | kj_throttle_bits(b);
}

/* Of several cores, zones or limits, the one that matters. */
static void join(struct kj_signal *signal, struct kj_signal other, enum kj_quantity quantity)
{
    bool is_power_limit = quantity == KJ_POWER_LIMIT || quantity == KJ_POWER_DEFAULT;
    kj_signal_join(signal, other,
                   quantity == KJ_THROTTLE ? either_reason
                   : is_power_limit        ? fmin
                                           : fmax);
}

static bool is_identified(const struct kj_sensor_info *info)
{
    return *info->hardware.uuid || *info->hardware.pci;
}

static bool may_be_accelerator(const struct kj_sensor_info *info)
{
    return info->scope == KJ_SCOPE_GPU || info->scope == KJ_SCOPE_BOARD ||
           info->scope == KJ_SCOPE_UNKNOWN;
}

static bool are_siblings(const struct kj_sensor_info *a, const struct kj_sensor_info *b)
{
    if (is_identified(a) || is_identified(b))
        return kj_same_hardware(&a->hardware, &b->hardware);
    return may_be_accelerator(a) && may_be_accelerator(b) && strcmp(a->label, b->label) == 0;
}

static bool has_sibling_clock(const struct kj_result *result, const struct kj_sensor_info *sensor)
{
    for (size_t i = 0; i < result->sensor_count; i++)
        if (result->uses[i].info->quantity == KJ_CLOCK &&
            are_siblings(result->uses[i].info, sensor))
            return true;
    return false;
}

static bool describes(const struct kj_result *result, const struct kj_sensor_info *series,
                      const struct kj_chip_history *chip)
{
    if (chip->device == KJ_NONE)
        return are_siblings(series, chip->series);
    /* A log of several cards may tell them apart by their labels alone. */
    const struct kj_sensor_info *own =
        chip->sensor_count ? result->uses[*chip->sensors].info : NULL;
    if (own && !chip->is_cpu && has_sibling_clock(result, own))
        return are_siblings(series, own);
    return kj_describes_device(result, series, chip->device);
}

static void add_work(struct kj_ranges *work, double from_s, double to_s)
{
    struct kj_time_range *last = work->count ? &work->items[work->count - 1] : NULL;
    if (last && from_s <= last->to_s + BRIEF_S)
        last->to_s = fmax(last->to_s, to_s);
    else
        kj_ranges_add(work, from_s, to_s);
}

static bool runs_on(const struct kj_result *result, uint32_t kind, uint32_t device)
{
    return result->device_of[result->recording->kinds[kind].device] == device;
}

/* A recorded program that launched nothing may have left the GPU to the desktop, so there only a
 * high load counts. Whoever saved a log wants to know about all of it. */
static struct kj_ranges work_without_kernels(const struct kj_result *result,
                                             const struct kj_chip_history *chip)
{
    bool is_log = isnan(result->recording->start_s);
    const struct kj_signal *signal = &chip->signals[KJ_LOAD];
    double least = is_log ? 0.2 : 0.5;
    if (!signal->count && is_log) {
        signal = &chip->signals[chip->signals[KJ_CLOCK].count ? KJ_CLOCK : KJ_THROTTLE];
        least = chip->signals[KJ_CLOCK].count ? 1 : 0;
    }
    struct kj_ranges work = {0};
    for (size_t i = 0; i + 1 < signal->count; i++)
        if (signal->steps[i].value >= least)
            add_work(&work, fmax(result->window.from_s, signal->steps[i].time_s),
                     fmin(result->window.to_s, signal->steps[i + 1].time_s));
    return work;
}

struct kj_ranges kj_work_of(const struct kj_result *result, const struct kj_chip_history *chip)
{
    if (chip->device == KJ_NONE)
        return work_without_kernels(result, chip);
    const struct kj_recording *recording = result->recording;
    struct kj_ranges work = {0};
    for (size_t i = 0; i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        if (runs_on(result, launch->kind, chip->device) && kj_is_selected(result, launch) &&
            recording->kinds[launch->kind].activity == KJ_KERNEL)
            add_work(&work, launch->start_s, launch->end_s);
    }
    return work;
}

static struct kj_ranges work_and_replays(const struct kj_result *result,
                                         const struct kj_chip_history *chip)
{
    const struct kj_recording *recording = result->recording;
    struct kj_ranges work = kj_work_of(result, chip);
    for (size_t i = 0; i < recording->burst_count; i++)
        if (runs_on(result, recording->bursts[i].kind, chip->device))
            kj_ranges_add(&work, recording->bursts[i].start_s, recording->bursts[i].end_s);
    if (recording->burst_count)
        kj_ranges_merge(&work);
    return work;
}

static double highest(const struct kj_signal *signal)
{
    double value = NAN;
    for (size_t i = 0; i < signal->count; i++)
        value = fmax(value, signal->steps[i].value);
    return value > 0 ? value : NAN;
}

static void read_series(const struct kj_result *result, struct kj_chip_history *chip)
{
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct kj_series *series = result->sensors[i].series;
        enum kj_quantity quantity = series->info.quantity;
        if (kj_measures_energy(&series->info) || !describes(result, &series->info, chip))
            continue;
        join(&chip->signals[quantity], kj_signal_of(series), quantity);
        if (quantity == KJ_CLOCK) {
            chip->series = chip->series ? chip->series : &series->info;
            chip->interval_s = kj_polling_interval_s(series);
        }
    }
    chip->top_hz = highest(&chip->signals[KJ_CLOCK_MAXIMUM]);
    if (isnan(chip->top_hz))
        chip->top_hz =
            fmax(highest(&chip->signals[KJ_CLOCK]), highest(&chip->signals[KJ_CLOCK_REQUESTED]));
}

static void read_series_at_work(const struct kj_result *result, struct kj_chip_history *chip)
{
    if (!chip->signals[KJ_CLOCK].count && !chip->signals[KJ_THROTTLE].count)
        return;
    struct kj_signal *const wanted[KJ_QUANTITIES] = {[KJ_CLOCK] = &chip->clock,
                                                     [KJ_CLOCK_REQUESTED] = &chip->requested,
                                                     [KJ_THROTTLE] = &chip->throttle};
    struct kj_ranges work = work_and_replays(result, chip);
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct kj_series *series = result->sensors[i].series;
        enum kj_quantity quantity = series->info.quantity;
        double ceiling = quantity == KJ_THROTTLE ? 0 : highest(&chip->signals[KJ_CLOCK_MAXIMUM]);
        if (wanted[quantity] && describes(result, &series->info, chip))
            join(wanted[quantity], kj_signal_at_work(series, &work, ceiling), quantity);
    }
    double readings = kj_ranges_overlap_s(&work, -INFINITY, INFINITY) / chip->interval_s;
    chip->restless = (double)chip->clock.count - 2 > readings / 3;
    free(work.items);
}

static struct kj_chip_history chip_of_device(const struct kj_result *result, uint32_t index)
{
    const struct kj_device_row *device = &result->devices[index];
    struct kj_chip_history chip = {.name = device->name,
                                   .device = index,
                                   .is_cpu = device->info->type == KJ_DEVICE_CPU,
                                   .integrated = device->info->integrated};
    for (size_t i = 0; i < device->sensor_count; i++)
        *KJ_APPEND(chip.sensors, chip.sensor_count) = device->sensors[i];
    return chip;
}

static struct kj_chip_history chip_of_series(const struct kj_result *result,
                                             const struct kj_sensor_info *series)
{
    struct kj_chip_history chip = {.name = series->label, .device = KJ_NONE, .series = series};
    for (uint32_t i = 0; i < result->sensor_count && !chip.sensor_count; i++) {
        const struct kj_sensor_use *use = &result->uses[i];
        if (use->verdict == KJ_COUNTED && are_siblings(use->info, series))
            *KJ_APPEND(chip.sensors, chip.sensor_count) = i;
    }
    return chip;
}

/* A log does not say that its GPU is built in, but then it has a package and no board. */
static bool seems_integrated(const struct kj_result *result, const struct kj_chip_history *chip)
{
    if (chip->device != KJ_NONE && result->devices[chip->device].info->type != KJ_DEVICE_UNKNOWN)
        return false;
    bool has_package = false;
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct kj_sensor_info *info = result->uses[i].info;
        has_package |= info->scope == KJ_SCOPE_PACKAGE || info->scope == KJ_SCOPE_CPU;
        if (info->scope == KJ_SCOPE_BOARD && describes(result, info, chip))
            return false;
    }
    return has_package && chip->series && chip->series->scope == KJ_SCOPE_GPU &&
           !is_identified(chip->series);
}

struct kj_chip_history *kj_list_chips(const struct kj_result *result, size_t *count)
{
    struct kj_chip_history *chips = NULL;
    *count = 0;
    for (uint32_t i = 0; result->kernel_count && i < result->device_count; i++)
        *KJ_APPEND(chips, *count) = chip_of_device(result, i);
    for (size_t i = 0; !result->kernel_count && i < result->sensor_count; i++) {
        const struct kj_sensor_info *info = result->uses[i].info;
        bool is_new = (info->quantity == KJ_CLOCK || info->quantity == KJ_THROTTLE) &&
                      may_be_accelerator(info);
        for (size_t j = 0; is_new && j < *count; j++)
            is_new = !are_siblings(info, chips[j].series);
        if (is_new)
            *KJ_APPEND(chips, *count) = chip_of_series(result, info);
    }
    for (size_t i = 0; i < *count; i++) {
        read_series(result, &chips[i]);
        read_series_at_work(result, &chips[i]);
        chips[i].integrated |= seems_integrated(result, &chips[i]);
    }
    return chips;
}

void kj_chip_free(struct kj_chip_history *chip)
{
    for (size_t i = 0; i < KJ_QUANTITIES; i++)
        free(chip->signals[i].steps);
    free(chip->clock.steps);
    free(chip->requested.steps);
    free(chip->throttle.steps);
    free(chip->sensors);
}

struct kj_package kj_package_of(const struct kj_result *result)
{
    struct kj_package package = {0};
    struct kj_signal *const wanted[KJ_QUANTITIES] = {[KJ_POWER_LIMIT] = &package.limit,
                                                     [KJ_TEMPERATURE] = &package.temperature,
                                                     [KJ_THROTTLE] = &package.throttle,
                                                     [KJ_LOAD] = &package.cpu_load,
                                                     [KJ_BUSY_TIME] = &package.cpu_load};
    for (size_t i = 0; i < result->sensor_count; i++) {
        const struct kj_series *series = result->sensors[i].series;
        enum kj_quantity quantity = series->info.quantity;
        bool of_host = series->info.scope == KJ_SCOPE_PACKAGE || series->info.scope == KJ_SCOPE_CPU;
        if (of_host && wanted[quantity])
            join(wanted[quantity], kj_signal_of(series), quantity);
    }
    return package;
}

void kj_package_free(struct kj_package *package)
{
    free(package->limit.steps);
    free(package->temperature.steps);
    free(package->throttle.steps);
    free(package->cpu_load.steps);
}

double kj_mean_power_w(const struct kj_sensor_row *sensor, double from_s, double to_s)
{
    struct kj_time_range extent = kj_ledger_extent(&sensor->ledger);
    if (isnan(extent.from_s) || kj_ranges_overlap_s(&sensor->unknown, from_s, to_s) > 0)
        return NAN;
    from_s = fmax(extent.from_s, from_s + sensor->late_s);
    to_s = fmin(extent.to_s, to_s + sensor->late_s);
    return from_s < to_s ? kj_ledger_energy(&sensor->ledger, from_s, to_s) / (to_s - from_s) : NAN;
}
