#include "analysis/efficiency.h"

#include "analysis/regions/regions.h"
#include "os/memory.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool kj_parse_flops(const char *text, struct kj_flops_claim *claim, struct kj_error *error)
{
    const char *sign = strrchr(text, '=');
    char *end = NULL;
    double flops = sign ? strtod(sign + 1, &end) : NAN;
    if (!sign || sign == text || *end || !isfinite(flops) || flops <= 0)
        return KJ_FAIL(error,
                       "--flops needs a kernel and the operations of one launch, as in "
                       "sgemm=2.1e9, not '%s'",
                       text);
    *claim = (struct kj_flops_claim){text, (int)(sign - text), flops};
    return true;
}

static bool names_kernel(const char *pattern, const struct kj_kernel_row *kernel)
{
    const char *names[] = {kernel->symbol, kernel->name, kernel->short_name};
    for (size_t i = 0; i < KJ_COUNT(names); i++)
        if (strcmp(pattern, names[i]) == 0 || fnmatch(pattern, names[i], 0) == 0)
            return true;
    return false;
}

static void apply_claim(struct kj_result *result, struct kj_flops_claim claim, double *per_launch)
{
    char *pattern = kj_format("%.*s", claim.kernel_length, claim.kernel);
    bool found = false;
    for (size_t i = 0; i < result->kernel_count; i++) {
        const struct kj_kernel_row *kernel = &result->kernels[i];
        if (!names_kernel(pattern, kernel))
            continue;
        found = true;
        per_launch[i] = claim.flops;
        if (kernel->size_count > 1)
            kj_warn(result,
                    "--flops gives each launch of %s the same work, but their sizes differ. Give "
                    "the mean, or declare the work with kj_work.",
                    kernel->short_name);
    }
    if (!found)
        kj_warn(result, "--flops names %s, which is no kernel of this run. --all lists them.",
                pattern);
    free(pattern);
}

double kj_covered_launches(const struct kj_tally *tally)
{
    bool cut = tally->known_s > 0 && tally->known_s < tally->time_s;
    return (double)tally->launches * (cut ? tally->known_s / tally->time_s : 1);
}

/* What a region declares includes what the regions inside it do, so only the outermost count. */
static double outermost_sum(const struct kj_result *result, size_t field)
{
    const struct kj_recording *recording = result->recording;
    struct counted {
        const struct kj_region *region;
        double amount;
    } *last = KJ_NEW(struct counted, recording->lane_count);
    double sum = 0;
    for (size_t i = 0; i < recording->region_count; i++) {
        const struct kj_region *region = &recording->regions[i];
        struct counted *before = &last[region->lane];
        double amount = *(const double *)((const char *)&region->work + field);
        if (!(amount > 0) || (before->region && region->end_s <= before->region->end_s))
            continue;
        /* A coarse clock gives a region the same start as the first one inside it. */
        if (before->region && region->begin_s == before->region->begin_s)
            sum -= before->amount;
        *before = (struct counted){
            region, amount * kj_known_share(result, region->begin_s, result->regions->ends_s[i])};
        sum += before->amount;
    }
    free(last);
    return sum;
}

void kj_count_work(struct kj_result *result, const char *const *claims, size_t claim_count)
{
    double *per_launch = KJ_NEW(double, result->kernel_count), kernel_flops = 0;
    for (size_t i = 0; i < claim_count; i++) {
        struct kj_flops_claim claim;
        struct kj_error error;
        if (kj_parse_flops(claims[i], &claim, &error))
            apply_claim(result, claim, per_launch);
    }
    for (size_t i = 0; i < result->kernel_count; i++) {
        struct kj_kernel_row *kernel = &result->kernels[i];
        kernel_flops += kernel->work.flops = per_launch[i] * kj_covered_launches(&kernel->tally);
    }
    for (size_t i = 0; i < result->regions->count; i++) {
        struct kj_region_row *row = &result->regions->rows[i];
        bool declared = row->work.flops > 0;
        for (size_t j = 0; !declared && j < row->kernel_count; j++)
            row->work.flops +=
                per_launch[row->kernels[j].kernel] * kj_covered_launches(&row->kernels[j].tally);
    }
    result->work = (struct kj_work){outermost_sum(result, offsetof(struct kj_work, flops)),
                                    outermost_sum(result, offsetof(struct kj_work, bytes)),
                                    outermost_sum(result, offsetof(struct kj_work, items))};
    if (result->work.flops == 0)
        result->work.flops = kernel_flops;
    /* The total of kj_measure holds its rests and its warming up, so it is not what the work cost.
     */
    if (kj_recording_fact(result->recording, KJ_REPEATED_FACT))
        result->work = (struct kj_work){0};
    free(per_launch);
}

static double declared(double amount)
{
    return amount > 0 ? amount : NAN;
}

static struct kj_estimate per(struct kj_energy energy, double amount)
{
    return (struct kj_estimate){energy.joules / amount, energy.low_j / amount,
                                energy.high_j / amount};
}

struct kj_efficiency kj_efficiency_of(const struct kj_tally *tally, struct kj_work work)
{
    double flops = declared(work.flops), bytes = declared(work.bytes), items = declared(work.items);
    double time_s = kj_covered_s(tally);
    struct kj_energy energy = tally->energy;
    return (struct kj_efficiency){
        flops / time_s,     bytes / time_s,
        items / time_s,     {flops / energy.joules, flops / energy.high_j, flops / energy.low_j},
        per(energy, bytes), per(energy, items)};
}

struct kj_tally kj_total_tally(const struct kj_result *result)
{
    return (struct kj_tally){.launches = 1,
                             .time_s = result->duration_s,
                             .known_s = result->duration_s,
                             .energy = {result->energy_j, NAN, NAN},
                             .above_idle_j = NAN};
}
