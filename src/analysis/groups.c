/* Kernels that any of their sensors cannot tell apart form one group. */
#include "analysis/steps.h"
#include "os/memory.h"

#include <stdlib.h>

static uint32_t leader_of(uint32_t *leaders, uint32_t kernel)
{
    while (leaders[kernel] != kernel)
        kernel = leaders[kernel] = leaders[leaders[kernel]];
    return kernel;
}

/* A fit's families are its kernels, in the order of the rows. */
static void join_by_fit(const struct kj_result *result, const struct kj_sensor_row *sensor,
                        uint32_t *leaders)
{
    uint32_t *kernel_of_family = KJ_NEW(uint32_t, result->kernel_count), family = 0;
    for (uint32_t i = 0; i < result->kernel_count; i++) {
        if (sensor->column_of_size[result->kernels[i].first_size] == KJ_NONE)
            continue;
        kernel_of_family[family] = i;
        uint32_t lowest = sensor->fit.group_of_family[family];
        if (lowest < family)
            leaders[leader_of(leaders, i)] = leader_of(leaders, kernel_of_family[lowest]);
        family++;
    }
    free(kernel_of_family);
}

static bool is_fitted(const struct kj_kernel_row *kernel)
{
    return !kernel->replayed && (kernel->basis == KJ_FITTED || kernel->basis == KJ_MEASURED);
}

void kj_group_kernels(struct kj_result *result)
{
    size_t count = result->kernel_count;
    uint32_t *leaders = KJ_NEW(uint32_t, count), *members = KJ_NEW(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        leaders[i] = i;
    for (size_t i = 0; i < result->sensor_count; i++)
        if (result->sensors[i].fitted)
            join_by_fit(result, &result->sensors[i], leaders);
    for (uint32_t i = 0; i < count; i++)
        members[leader_of(leaders, i)] += is_fitted(&result->kernels[i]);

    uint32_t *group_after = KJ_NEW(uint32_t, count); /* per leader, its group's index plus one */
    for (size_t rank = 0; rank < count; rank++) {
        uint32_t i = result->ranking[rank], leader = leader_of(leaders, i);
        if (members[leader] < 2 || !is_fitted(&result->kernels[i]))
            continue;
        if (!group_after[leader]) {
            (void)KJ_APPEND(result->groups, result->group_count);
            group_after[leader] = (uint32_t)result->group_count;
        }
        result->kernels[i].basis = KJ_SHARED;
        result->kernels[i].group = group_after[leader] - 1;
        struct kj_group_row *group = &result->groups[result->kernels[i].group];
        *KJ_APPEND(group->kernels, group->kernel_count) = i;
    }
    for (size_t i = 0; i < result->group_count; i++) {
        struct kj_group_row *group = &result->groups[i];
        group->tally = kj_tally_of(result, group->kernels, group->kernel_count);
    }
    free(leaders);
    free(members);
    free(group_after);
}
