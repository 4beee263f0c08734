/* Repeats a launch, on the whole device or on part of it. */
#pragma once

#include "hooks/opencl/enqueue.h"
#include "replay/opencl/snapshot.h"
#include "replay/replay.h"

/* One way to run the kernel. */
struct kj_cl_variant {
    uint32_t units;
    cl_command_queue queue;
    bool owns_queue;
    cl_device_id sub_device; /* ours, if any */
    size_t global[3], local[3];
    bool has_local;
};

struct kj_cl_replay {
    const struct kj_cl_launch *launch;
    struct kj_cl_snapshot snapshot;
    cl_device_id device;
    struct kj_cl_variant whole, parts[KJ_MAX_PARTITIONS];
    size_t part_count;
};

/* The functions of a struct kj_replay_target, whose context is a struct kj_cl_replay. */
const char *kj_cl_burst(void *replay, const struct kj_burst_order *order,
                        struct kj_burst_times *times);
size_t kj_cl_partition(void *replay, struct kj_partition partitions[KJ_MAX_PARTITIONS]);

void kj_cl_release_partitions(struct kj_cl_replay *replay);
