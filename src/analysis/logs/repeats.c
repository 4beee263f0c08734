#include "analysis/logs/repeats.h"

#include "analysis/logs/placement.h"
#include "analysis/steps.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

static double mean_over(const struct kj_shape *shape, struct kj_time_range range)
{
    struct kj_grid whole = {range.from_s, range.to_s - range.from_s, 1};
    double *bin = kj_shape_bins(shape, whole, 1), mean = *bin;
    free(bin);
    return mean;
}

/* Of their mean power while both ran, as a share; NAN if they never did. */
static double difference(const struct kj_series *a, const struct kj_series *b)
{
    struct kj_shape first = kj_shape_of_series(a), second = kj_shape_of_series(b);
    struct kj_time_range both = {fmax(first.extent.from_s, second.extent.from_s),
                                 fmin(first.extent.to_s, second.extent.to_s)};
    return both.from_s < both.to_s ? fabs(log(mean_over(&first, both) / mean_over(&second, both)))
                                   : NAN;
}

static void mark(struct kj_recording *recording, struct kj_sensor_info *second,
                 const struct kj_sensor_info *first)
{
    memcpy(second->repeats, first->name, sizeof second->repeats);
    kj_recording_add_note(
        recording, kj_format("%s follows %s so closely that both measure the same device, so only "
                             "the latter is counted; to count the former, choose it with --sensor.",
                             second->name, first->name));
}

void kj_mark_second_opinion(struct kj_recording *recording, struct kj_series *series,
                            const struct kj_series *reference)
{
    struct kj_series *other = &recording->series[reference - recording->series];
    bool vague = series->info.scope == KJ_SCOPE_UNKNOWN;
    if (kj_measures_energy(&series->info) && vague != (other->info.scope == KJ_SCOPE_UNKNOWN) &&
        difference(series, other) < 0.25)
        mark(recording, vague ? &series->info : &other->info, vague ? &other->info : &series->info);
}

static bool stands_alone(const struct kj_series *series)
{
    return kj_measures_energy(&series->info) && series->reading_count > 1 &&
           !*series->info.parent && !*series->info.repeats;
}

static bool may_be_the_same(const struct kj_sensor_info *a, const struct kj_sensor_info *b)
{
    if (kj_same_hardware(&a->hardware, &b->hardware))
        return a->scope == b->scope;
    bool named_apart = strncmp(a->label, "GPU ", 4) == 0 && strncmp(b->label, "GPU ", 4) == 0 &&
                       strcmp(a->label, b->label) != 0;
    return a->scope == b->scope && !named_apart && !kj_other_hardware(&a->hardware, &b->hardware);
}

/* Twin cards under one load read alike too, so only a near-perfect match is a copy. Power and
 * energy of one device differ by their sampling. */
static bool is_copy(const struct kj_series *series, const struct kj_series *earlier)
{
    return kj_same_hardware(&series->info.hardware, &earlier->info.hardware) ||
           difference(series, earlier) <
               (series->info.quantity == earlier->info.quantity ? 0.001 : 0.05);
}

void kj_mark_repeats_of_log(struct kj_recording *recording, const struct kj_log_source *log)
{
    for (size_t i = log->first_series; i < log->first_series + log->series_count; i++) {
        struct kj_series *series = &recording->series[i];
        const struct kj_series *doubtful = NULL;
        for (size_t j = 0; j < log->first_series && stands_alone(series); j++) {
            const struct kj_series *earlier = &recording->series[j];
            if (!stands_alone(earlier) || !may_be_the_same(&series->info, &earlier->info))
                continue;
            if (is_copy(series, earlier))
                mark(recording, &series->info, &earlier->info);
            doubtful = earlier;
        }
        if (doubtful && stands_alone(series))
            kj_recording_add_note(
                recording, kj_format("%s of %s is taken for another device than %s, and they are "
                                     "added; if both measure the same, give only one.",
                                     series->info.name, log->name, doubtful->info.name));
    }
}
