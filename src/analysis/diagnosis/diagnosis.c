#include "analysis/diagnosis/diagnosis.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_LAUNCHES = 20, MOST_UNEVEN_KERNELS = 3 };

struct kj_conditions kj_conditions_during(const struct kj_diagnosis *diagnosis, uint32_t device,
                                          double from_s, double to_s)
{
    const struct kj_chip_history *chip = &diagnosis->chips[device];
    return (struct kj_conditions){kj_signal_over(&chip->clock, from_s, to_s).mean,
                                  kj_signal_over(&chip->throttle, from_s, to_s).nonzero_share};
}

static bool is_wide(const struct kj_spread *spread)
{
    return spread->p90_s - spread->p10_s >= 0.1 * spread->median_s;
}

bool kj_work_varies(const struct kj_spread *spread)
{
    return is_wide(spread) && spread->pattern_share >= 0.8 && !(spread->clock_share >= 0.5);
}

bool kj_is_uneven(const struct kj_spread *spread)
{
    /* Drivers' own time stamps vary by up to this much. */
    const double noise_s = 100e-6;
    return spread->launches >= FEWEST_LAUNCHES && is_wide(spread) &&
           spread->p90_s - spread->p10_s >= noise_s && !kj_work_varies(spread);
}

static double busy_time_s(const struct kj_result *result, uint32_t device)
{
    double time_s = 0;
    for (size_t i = 0; i < result->kernel_count; i++)
        if (result->kernels[i].device == device && result->kernels[i].activity == KJ_KERNEL)
            time_s += result->kernels[i].tally.time_s;
    return time_s;
}

/* A restless clock may explain more than it seems to, unless its whole range is too small. */
static bool clock_is_ruled_out(const struct kj_spread *spread)
{
    bool narrow =
        log(spread->clock_p90_hz / spread->clock_p10_hz) < 0.5 * log(spread->p90_s / spread->p10_s);
    return spread->clock_share < (narrow ? 0.5 : spread->clock_share_is_floor ? 0 : 0.2);
}

static struct kj_finding *weightiest_on(const struct kj_diagnosis *diagnosis, uint32_t chip)
{
    struct kj_finding *weightiest = NULL;
    for (size_t i = 0; i < diagnosis->finding_count; i++) {
        struct kj_finding *finding = &diagnosis->findings[i];
        if (finding->chip == chip && finding->cause < KJ_CAUSE_CLOCK_JITTER &&
            (!weightiest || finding->share > weightiest->share))
            weightiest = finding;
    }
    return weightiest;
}

static void add_jitter(struct kj_diagnosis *diagnosis, struct kj_finding finding)
{
    for (size_t i = 0; i < KJ_EVIDENCES; i++)
        finding.seen[i] = NAN;
    finding.seen[KJ_SEEN_CLOCK_HZ] = diagnosis->timings[finding.kernel].conditions.clock_hz;
    *KJ_APPEND(diagnosis->findings, diagnosis->finding_count) = finding;
}

/* On a CPU the kernels share the cores with everything else, so some jitter is expected. */
static void find_jitter(const struct kj_result *result, uint32_t index,
                        struct kj_diagnosis *diagnosis)
{
    const struct kj_chip_history *chip = &diagnosis->chips[index];
    double busy_s = busy_time_s(result, chip->device);
    for (size_t rank = 0, found = 0; rank < result->kernel_count && found < MOST_UNEVEN_KERNELS;
         rank++) {
        uint32_t kernel = result->ranking[rank];
        const struct kj_spread *spread = diagnosis->timings[kernel].spread;
        struct kj_finding finding = {
            .chip = index, .kernel = kernel, .share = spread->time_s / busy_s};
        if (result->kernels[kernel].device != chip->device ||
            result->kernels[kernel].activity != KJ_KERNEL || !(finding.share >= 0.1))
            continue;
        struct kj_finding *cause = weightiest_on(diagnosis, index);
        bool follows_clock = spread->launches >= FEWEST_LAUNCHES && spread->clock_share >= 0.5;
        if (follows_clock && cause && cause->kernel == KJ_NONE)
            cause->kernel = kernel;
        if (!kj_is_uneven(spread) || chip->is_cpu)
            continue;
        if (follows_clock && !cause)
            finding.cause = KJ_CAUSE_CLOCK_JITTER;
        else if (spread->overlap_share < 0.2 && clock_is_ruled_out(spread))
            finding.cause = KJ_CAUSE_OTHER_JITTER;
        if (finding.cause) {
            add_jitter(diagnosis, finding);
            found++;
        }
    }
}

static int by_weight(const void *first, const void *second)
{
    const struct kj_finding *a = first, *b = second;
    bool a_is_jitter = a->cause >= KJ_CAUSE_CLOCK_JITTER;
    if (a_is_jitter != (b->cause >= KJ_CAUSE_CLOCK_JITTER))
        return a_is_jitter ? 1 : -1;
    if (a->share != b->share)
        return a->share > b->share ? -1 : 1;
    return (a->chip > b->chip) - (a->chip < b->chip);
}

struct kj_diagnosis *kj_diagnose(const struct kj_result *result)
{
    struct kj_diagnosis *diagnosis = KJ_NEW(struct kj_diagnosis, 1);
    diagnosis->chips = kj_list_chips(result, &diagnosis->chip_count);
    kj_measure_spreads(result, diagnosis);
    struct kj_package package = kj_package_of(result);
    for (uint32_t i = 0; i < diagnosis->chip_count; i++) {
        kj_find_causes(result, &package, i, diagnosis);
        find_jitter(result, i, diagnosis);
    }
    kj_package_free(&package);
    if (diagnosis->finding_count)
        qsort(diagnosis->findings, diagnosis->finding_count, sizeof *diagnosis->findings,
              by_weight);
    return diagnosis;
}

const struct kj_finding *kj_throttling(const struct kj_diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->finding_count; i++) {
        enum kj_cause cause = diagnosis->findings[i].cause;
        if (cause <= KJ_CAUSE_CLOCK_LIMIT || cause == KJ_CAUSE_REFUSED)
            return &diagnosis->findings[i];
    }
    return NULL;
}

void kj_diagnosis_free(struct kj_diagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    for (size_t i = 0; i < diagnosis->chip_count; i++)
        kj_chip_free(&diagnosis->chips[i]);
    free(diagnosis->chips);
    free(diagnosis->spreads);
    free(diagnosis->timings);
    free(diagnosis->findings);
    free(diagnosis);
}
