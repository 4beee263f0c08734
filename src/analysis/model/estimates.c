#include "analysis/model/estimates.h"

#include "analysis/model/chip_state.h"
#include "analysis/statistics.h"
#include "os/memory.h"

#include <stdlib.h>

/* A long launch is estimated in pieces, since power is not linear in the clock. */
static const double PIECE_S = 0.05;
enum { MOST_PIECES = 1000 };

/* Busy kernels on one GPU draw from about half to twice what a middling one does. */
static const double OTHER_WORKLOADS = 2;

struct estimator {
    struct kj_result *result;
    const struct kj_chip_history *chips, *chip;
    /* One over how many kernels run: on the device, and on all that have its clock. */
    struct kj_signal device_share, chip_share;
    bool clock_unknown;
    double outside[KJ_MODEL_INPUTS]; /* NAN, or a value outside the fitted range */
};

static bool lacks_own_sensor(const struct kj_result *result, const struct kj_device_row *device)
{
    /* Replays are long enough even for a battery's gauge. */
    return !device->sensor_count || (!result->recording->burst_count &&
                                     result->uses[*device->sensors].info->scope == KJ_SCOPE_SYSTEM);
}

void kj_choose_estimated(struct kj_result *result, const struct kj_power_model *model)
{
    if (!model)
        return;
    /* One model cannot be that of both an accelerator and the CPU. */
    bool has_accelerator = false, any = false, *chosen = KJ_NEW(bool, result->device_count);
    for (size_t i = 0; i < result->device_count; i++)
        has_accelerator |=
            result->devices[i].used && result->devices[i].info->type != KJ_DEVICE_CPU;
    for (size_t i = 0; i < result->device_count; i++) {
        struct kj_device_row *device = &result->devices[i];
        any |= chosen[i] = device->used && lacks_own_sensor(result, device) &&
                           !(has_accelerator && device->info->type == KJ_DEVICE_CPU);
        if (chosen[i])
            device->sensor_count = 0;
    }
    if (!any) {
        kj_warn(result, "Nothing was estimated from %s, since %s.", model->name,
                result->kernel_count ? "a sensor measures the kernels; leave the option out"
                                     : "there are no kernels; see `kerjoule model predict`");
        free(chosen);
        return;
    }
    result->estimates = KJ_NEW(struct kj_estimates, 1);
    *result->estimates =
        (struct kj_estimates){*model, chosen, KJ_NEW(struct kj_energy, result->size_count),
                              KJ_NEW(double, result->size_count)};
    if (model->workloads == 1) {
        result->estimates->model.low /= OTHER_WORKLOADS;
        result->estimates->model.high *= OTHER_WORKLOADS;
    }
}

void kj_estimates_free(struct kj_estimates *estimates)
{
    if (!estimates)
        return;
    free(estimates->of_device);
    free(estimates->of_size);
    free(estimates->idle_j);
    free(estimates);
}

/* The device row of a kernel's launch; KJ_NONE for a transfer, of which a model says nothing. */
static uint32_t device_of(const struct kj_result *result, const struct kj_launch *launch)
{
    const struct kj_kind *kind = &result->recording->kinds[launch->kind];
    return kind->activity == KJ_KERNEL && kj_is_selected(result, launch)
               ? result->device_of[kind->device]
               : KJ_NONE;
}

static struct kj_signal share_among(const struct estimator *estimator, bool whole_chip)
{
    const struct kj_result *result = estimator->result;
    const struct kj_recording *recording = result->recording;
    double *starts = KJ_NEW(double, recording->launch_count);
    double *ends = KJ_NEW(double, recording->launch_count);
    size_t count = 0;
    for (size_t i = 0; i < recording->launch_count; i++) {
        uint32_t device = device_of(result, &recording->launches[i]);
        if (device == estimator->chip->device ||
            (whole_chip && device != KJ_NONE && estimator->chip->series &&
             estimator->chips[device].series == estimator->chip->series)) {
            starts[count] = recording->launches[i].start_s;
            ends[count++] = recording->launches[i].end_s;
        }
    }
    kj_sort_values(ends, count);
    struct kj_signal share = {0};
    for (size_t started = 0, ended = 0; ended < count;) {
        double time_s =
            started < count && starts[started] <= ends[ended] ? starts[started++] : ends[ended++];
        double value = 1 / fmax(1, (double)started - (double)ended);
        if (!share.count || share.steps[share.count - 1].value != value)
            *KJ_APPEND(share.steps, share.count) = (struct kj_reading){time_s, value};
    }
    free(starts);
    free(ends);
    return share;
}

static void add_piece(struct estimator *estimator, uint32_t size, struct kj_time_range when)
{
    const struct kj_chip_history *chip = estimator->chip;
    struct kj_estimates *estimates = estimator->result->estimates;
    struct kj_operating_point point = kj_chip_state_at_work(estimator->result, chip, when);
    estimator->clock_unknown |= isnan(point.inputs[KJ_MHZ]);
    struct kj_power_estimate power = kj_estimate_power(&estimates->model, point);
    for (size_t i = 0; i < KJ_MODEL_INPUTS; i++)
        if (power.outside >> i & 1)
            estimator->outside[i] = power.point.inputs[i];

    double time_s = when.to_s - when.from_s;
    time_s -= kj_ranges_overlap_s(&estimator->result->gaps, when.from_s, when.to_s);
    double own_s = time_s * kj_signal_over(&estimator->device_share, when.from_s, when.to_s).mean;
    double idle_s = time_s * kj_signal_over(&estimator->chip_share, when.from_s, when.to_s).mean;
    if (power.watts > 0)
        own_s -= (own_s - idle_s) * fmax(0, power.idle_w) / power.watts;
    estimates->of_size[size].joules += power.watts * own_s;
    estimates->of_size[size].low_j += power.low_w * own_s;
    estimates->of_size[size].high_j += power.high_w * own_s;
    estimates->idle_j[size] += power.idle_w * idle_s;
}

static void add_launch(struct estimator *estimator, const struct kj_launch *launch)
{
    const struct kj_result *result = estimator->result;
    double from_s = fmax(launch->start_s, result->window.from_s);
    double time_s = fmax(0, fmin(launch->end_s, result->window.to_s) - from_s);
    int pieces = (int)fmin(MOST_PIECES, ceil(time_s / PIECE_S));
    for (int i = 0; i < pieces; i++)
        add_piece(estimator, result->size_of_kind[launch->kind],
                  (struct kj_time_range){from_s + time_s * i / pieces,
                                         from_s + time_s * (i + 1) / pieces});
}

static void warn_of_limits(const struct estimator *estimator)
{
    struct kj_result *result = estimator->result;
    const struct kj_power_model *model = &result->estimates->model;
    const struct kj_device_row *device = &result->devices[estimator->chip->device];
    const char *name = *device->name ? device->name : "the device";
    if (estimator->clock_unknown && model->level_count)
        kj_warn(result,
                "The clock of %s was not recorded for some or all launches, so the model's highest "
                "was assumed, and intervals reach down to its lowest. See `kerjoule sensors`.",
                name);
    if (device->info->compute_units > model->units)
        kj_warn(result,
                "The model is for %g compute units, and was scaled up for the %u of %s. Check that "
                "it is of this chip.",
                model->units, device->info->compute_units, name);
    for (enum kj_model_input i = KJ_MHZ; i < KJ_MODEL_INPUTS; i++) {
        if (isnan(estimator->outside[i]))
            continue;
        char *warning = kj_outside_warning(model, i, estimator->outside[i]);
        kj_warn(result, "On %s: %s", name, warning);
        free(warning);
    }
}

static void estimate_device(struct kj_result *result, const struct kj_chip_history *chips,
                            uint32_t device)
{
    struct estimator estimator = {result, chips, &chips[device], .outside = {NAN, NAN, NAN, NAN}};
    estimator.device_share = share_among(&estimator, false);
    estimator.chip_share = share_among(&estimator, true);
    for (size_t i = 0; i < result->recording->launch_count; i++)
        if (device_of(result, &result->recording->launches[i]) == device)
            add_launch(&estimator, &result->recording->launches[i]);
    warn_of_limits(&estimator);
    free(estimator.device_share.steps);
    free(estimator.chip_share.steps);
}

void kj_estimate_kernels(struct kj_result *result)
{
    struct kj_estimates *estimates = result->estimates;
    if (!estimates)
        return;
    kj_warn(result,
            "Figures marked as estimated come from %s, not from a sensor, and are in no "
            "total.%s%s%s",
            estimates->model.name, *estimates->model.note ? " " : "", estimates->model.note,
            estimates->model.workloads == 1
                ? " It was fitted on one workload, so intervals are doubled; fit it on several."
                : "");
    size_t count;
    struct kj_chip_history *chips = kj_list_chips(result, &count);
    for (uint32_t i = 0; i < count; i++)
        if (estimates->of_device[i])
            estimate_device(result, chips, i);
    for (size_t i = 0; i < count; i++)
        kj_chip_free(&chips[i]);
    free(chips);
    for (size_t i = 0; i < result->size_count; i++) {
        const struct kj_size_row *size = &result->sizes[i];
        const struct kj_kernel_row *kernel = &result->kernels[size->kernel];
        if (!estimates->of_device[kernel->device] || kernel->activity != KJ_KERNEL ||
            (size->tally.known_s == 0 && size->tally.time_s > 0))
            estimates->of_size[i] = KJ_UNKNOWN_ENERGY;
    }
}

/* A model errs the same way for every kernel, so the ends of the intervals add up. */
struct kj_energy kj_add_estimates(const struct kj_result *result, struct kj_energy energy,
                                  const struct kj_portion *portions, size_t count)
{
    for (size_t i = 0; result->estimates && i < count; i++) {
        struct kj_energy part = result->estimates->of_size[portions[i].size];
        if (isnan(part.joules))
            continue;
        if (isnan(energy.joules))
            energy = (struct kj_energy){0, 0, 0};
        energy.joules += portions[i].share * part.joules;
        energy.low_j += portions[i].share * part.low_j;
        energy.high_j += portions[i].share * part.high_j;
    }
    return energy;
}

bool kj_total_holds_estimated(const struct kj_result *result)
{
    for (size_t i = 0; result->estimates && i < result->sensor_count; i++)
        if (result->uses[i].verdict == KJ_COUNTED && result->uses[i].info->scope == KJ_SCOPE_SYSTEM)
            return true;
    return false;
}
