#include "analysis/cluster.h"
#include "analysis/diagnosis/diagnosis.h"
#include "analysis/efficiency.h"
#include "analysis/fit/numbers.h"
#include "analysis/model/estimates.h"
#include "analysis/regions/regions.h"
#include "analysis/replays/replays.h"
#include "analysis/split/host_load.h"
#include "analysis/split/split.h"
#include "analysis/steps.h"
#include "analysis/timeline.h"
#include "os/memory.h"

#include <stdarg.h>
#include <stdlib.h>

/* OpenBLAS takes 128 MiB of address space at its first call, and under a cap asks for it for ever.
 * So that call comes now, once the space is known to be there. */
static void claim_blas_memory(void)
{
    static bool claimed;
    if (claimed)
        return;
    free(kj_allocate(132, 1 << 20));
    kj_factor(&(double){1}, 1);
    claimed = true;
}

bool kj_analyse(struct kj_recording *recording, const struct kj_analysis_options *options,
                struct kj_result *result, struct kj_error *error)
{
    *result = (struct kj_result){.recording = recording};
    claim_blas_memory();
    kj_align_clocks(recording);
    kj_open_ledgers(result, options);
    if (!kj_choose_window(result, options, error))
        return false;
    kj_sum_sensors(result);
    if (!kj_list_kernels(result, error))
        return false;
    kj_check_run(result);
    kj_match_sensors(result);
    kj_choose_estimated(result, options->model);
    kj_sum_total(result);
    kj_fit_sensors(result, options);
    kj_count_launches(result);
    kj_measure_replays(result, options);
    kj_estimate_kernels(result);
    kj_tally_energy(result);
    kj_split_sensors(result);
    kj_rank_kernels(result);
    kj_group_kernels(result);
    result->diagnosis = kj_diagnose(result);
    kj_tally_regions(result);
    kj_count_work(result, options->flops, options->flops_count);
    result->cluster = kj_sum_cluster(result);
    kj_check_sensors(result);
    return true;
}

static void free_sensor(struct kj_sensor_row *sensor)
{
    kj_ledger_free(&sensor->ledger);
    if (sensor->fitted)
        kj_fit_free(&sensor->fit);
    kj_host_load_free(sensor->host_load);
    free(sensor->problem);
    free(sensor->unknown.items);
    free(sensor->readings);
    free(sensor->column_of_size);
}

void kj_result_free(struct kj_result *result)
{
    kj_diagnosis_free(result->diagnosis);
    kj_cluster_free(result->cluster);
    kj_regions_free(result->regions);
    for (size_t i = 0; i < result->sensor_count; i++)
        free_sensor(&result->sensors[i]);
    for (size_t i = 0; i < result->device_count; i++) {
        free(result->devices[i].name);
        free(result->devices[i].sensors);
    }
    for (size_t i = 0; i < result->kernel_count; i++) {
        free(result->kernels[i].name);
        free(result->kernels[i].short_name);
    }
    for (size_t i = 0; i < result->group_count; i++)
        free(result->groups[i].kernels);
    for (size_t i = 0; i < result->warning_count; i++)
        free(result->warnings[i]);
    kj_replays_free(result->replays);
    kj_estimates_free(result->estimates);
    void *arrays[] = {result->gaps.items, result->sensors,      result->uses,      result->devices,
                      result->kernels,    result->sizes,        result->groups,    result->ranking,
                      result->warnings,   result->size_of_kind, result->device_of, result->splits};
    for (size_t i = 0; i < KJ_COUNT(arrays); i++)
        free(arrays[i]);
    *result = (struct kj_result){0};
}

void kj_warn(struct kj_result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *KJ_APPEND(result->warnings, result->warning_count) = kj_format_list(format, arguments);
    va_end(arguments);
}

const char *kj_basis_name(enum kj_basis basis)
{
    static const char *const names[] = {[KJ_MEASURED] = "measured",
                                        [KJ_FITTED] = "fitted",
                                        [KJ_SHARED] = "shared",
                                        [KJ_ESTIMATED] = "estimated"};
    return names[basis];
}
