#include "analysis/cluster.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_symbol(const void *first, const void *second)
{
    const struct kj_kernel_row *const *a = first, *const *b = second;
    int order = strcmp((*a)->symbol, (*b)->symbol);
    return order ? order : (*a > *b) - (*a < *b);
}

static int heaviest_first(const void *first, const void *second)
{
    const struct kj_cluster_kernel *a = first, *b = second;
    int order = kj_heavier_first(&a->tally, &b->tally);
    return order ? order : by_symbol(&a->first, &b->first);
}

static int by_number(const void *first, const void *second)
{
    const struct kj_rank *a = ((const struct kj_rank_row *)first)->rank;
    const struct kj_rank *b = ((const struct kj_rank_row *)second)->rank;
    return a->number != b->number ? (a->number > b->number ? 1 : -1) : (a > b) - (a < b);
}

static void sum_kernels(struct kj_cluster *cluster, const struct kj_result *result)
{
    size_t count = result->kernel_count;
    const struct kj_kernel_row **rows = KJ_NEW(const struct kj_kernel_row *, count);
    uint32_t *members = KJ_NEW(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = &result->kernels[i];
    qsort(rows, count, sizeof *rows, by_symbol);
    cluster->kernels = KJ_NEW(struct kj_cluster_kernel, count);
    for (size_t i = 0; i < count;) {
        struct kj_cluster_kernel *kernel = &cluster->kernels[cluster->kernel_count++];
        for (kernel->first = rows[i];
             i < count && strcmp(rows[i]->symbol, kernel->first->symbol) == 0; i++) {
            members[kernel->device_count++] = (uint32_t)(rows[i] - result->kernels);
            kernel->basis = rows[i]->basis > kernel->basis ? rows[i]->basis : kernel->basis;
        }
        kernel->tally = kj_tally_of(result, members, kernel->device_count);
    }
    qsort(cluster->kernels, cluster->kernel_count, sizeof *cluster->kernels, heaviest_first);
    free(members);
    free(rows);
}

/* A rank's kinds are its own, so its share of a size row is that of its kinds' time. */
static void sum_rank(struct kj_rank_row *row, const struct kj_result *result,
                     const struct kj_tally *of_kind, size_t *kind)
{
    const struct kj_recording *recording = result->recording;
    struct kj_portion *portions = NULL;
    size_t count = 0;
    for (; *kind < recording->kind_count; ++*kind) {
        uint32_t process = recording->devices[recording->kinds[*kind].device].process;
        if (process != KJ_NONE &&
            &recording->ranks[recording->processes[process].rank] != row->rank)
            break;
        uint32_t size = result->size_of_kind[*kind];
        if (process == KJ_NONE || size == KJ_NONE)
            continue;
        const struct kj_tally *whole = &result->sizes[size].tally;
        double share = whole->time_s > 0 ? of_kind[*kind].time_s / whole->time_s : 0;
        *KJ_APPEND(portions, count) = (struct kj_portion){size, share};
        row->estimated |= result->kernels[result->sizes[size].kernel].basis == KJ_ESTIMATED;
        row->tally.launches += of_kind[*kind].launches;
        row->tally.time_s += of_kind[*kind].time_s;
        if (!isnan(whole->energy.joules)) {
            row->tally.known_s += share * whole->known_s;
            row->tally.above_idle_j += share * whole->above_idle_j;
        }
    }
    row->tally.energy = kj_energy_of(result, portions, count);
    if (isnan(row->tally.energy.joules))
        row->tally.above_idle_j = NAN;
    free(portions);
}

static void sum_ranks(struct kj_cluster *cluster, const struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    struct kj_tally *of_kind = KJ_NEW(struct kj_tally, recording->kind_count);
    for (size_t i = 0; i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        if (kj_is_selected(result, launch)) {
            of_kind[launch->kind].launches++;
            of_kind[launch->kind].time_s += kj_selected_time_s(result, launch);
        }
    }
    cluster->ranks = KJ_NEW(struct kj_rank_row, recording->rank_count);
    for (size_t i = 0, kind = 0; i < recording->rank_count; i++) {
        cluster->ranks[i].rank = &recording->ranks[i];
        sum_rank(&cluster->ranks[i], result, of_kind, &kind);
    }
    qsort(cluster->ranks, recording->rank_count, sizeof *cluster->ranks, by_number);
    free(of_kind);
}

static void sum_nodes(struct kj_cluster *cluster, const struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    cluster->nodes = KJ_NEW(struct kj_node_row, recording->node_count);
    for (size_t i = 0; i < recording->node_count; i++)
        cluster->nodes[i].energy_j = NAN;
    for (size_t i = 0; i < recording->rank_count; i++)
        cluster->nodes[recording->ranks[i].node].rank_count++;
    for (size_t i = 0; i < result->sensor_count; i++) {
        double *energy_j = &cluster->nodes[result->uses[i].info->node].energy_j;
        if (result->uses[i].verdict == KJ_COUNTED)
            *energy_j = result->sensors[i].accounted_j + (isnan(*energy_j) ? 0 : *energy_j);
    }
}

struct kj_cluster *kj_sum_cluster(const struct kj_result *result)
{
    if (!result->recording->rank_count)
        return NULL;
    struct kj_cluster *cluster = KJ_NEW(struct kj_cluster, 1);
    sum_kernels(cluster, result);
    sum_ranks(cluster, result);
    sum_nodes(cluster, result);
    return cluster;
}

void kj_cluster_free(struct kj_cluster *cluster)
{
    if (!cluster)
        return;
    free(cluster->kernels);
    free(cluster->ranks);
    free(cluster->nodes);
    free(cluster);
}
