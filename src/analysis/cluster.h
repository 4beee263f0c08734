/* A merged recording's result, summed by kernel over all devices, by rank and by node. */
#pragma once

#include "analysis/result.h"

struct kj_cluster_kernel {
    const struct kj_kernel_row *first; /* for its names */
    size_t device_count;
    enum kj_basis basis; /* the weakest among its devices */
    struct kj_tally tally;
};

struct kj_rank_row {
    const struct kj_rank *rank;
    struct kj_tally tally; /* of the kernels that it launched */
    bool estimated;        /* some of them */
};

struct kj_node_row {
    size_t rank_count;
    double energy_j; /* of its counted sensors */
};

struct kj_cluster {
    struct kj_cluster_kernel *kernels; /* heaviest first */
    size_t kernel_count;
    struct kj_rank_row *ranks; /* by number */
    struct kj_node_row *nodes; /* as in the recording */
};

/* NULL unless the recording was merged. */
struct kj_cluster *kj_sum_cluster(const struct kj_result *result);
void kj_cluster_free(struct kj_cluster *cluster);
