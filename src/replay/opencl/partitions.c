/* Three ways to keep only some compute units busy, in order of preference. */
#include "replay/opencl/bursts.h"

#include <stdlib.h>
#include <string.h>

enum { STEPS = 8, MAX_SIBLINGS = 16, PREFERRED_GROUP = 256 };

static cl_uint units_of(const struct kj_cl *cl, cl_device_id device)
{
    cl_uint units = 0;
    cl->clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    return units;
}

static cl_uint step_of(cl_uint units, cl_uint step)
{
    return (units * step + STEPS - 1) / STEPS;
}

static void release(const struct kj_cl *cl, const struct kj_cl_variant *variant)
{
    if (variant->owns_queue && variant->queue)
        cl->clReleaseCommandQueue(variant->queue);
    if (variant->sub_device)
        cl->clReleaseDevice(variant->sub_device);
}

static bool has(const struct kj_cl_replay *replay, uint32_t units)
{
    for (size_t i = 0; i < replay->part_count; i++)
        if (replay->parts[i].units == units)
            return true;
    return false;
}

/* Keeps a variant only if a trial runs. */
static void offer(struct kj_cl_replay *replay, struct kj_cl_variant variant)
{
    if (variant.queue && variant.units && !has(replay, variant.units) &&
        replay->part_count < KJ_MAX_PARTITIONS) {
        replay->parts[replay->part_count++] = variant;
        struct kj_burst_order trial = {.repeats = 1, .units = variant.units};
        if (!kj_cl_burst(replay, &trial, &(struct kj_burst_times){0}))
            return;
        replay->part_count--;
    }
    release(replay->snapshot.cl, &variant);
}

static void offer_device(struct kj_cl_replay *replay, cl_device_id device, bool is_ours)
{
    const struct kj_cl *cl = replay->snapshot.cl;
    struct kj_cl_variant variant = replay->whole;
    variant.units = units_of(cl, device);
    variant.sub_device = is_ours ? device : NULL;
    variant.owns_queue = true;
    variant.queue =
        cl->clCreateCommandQueue(replay->snapshot.context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    offer(replay, variant);
}

static void try_sub_devices(struct kj_cl_replay *replay, cl_uint units)
{
    const struct kj_cl *cl = replay->snapshot.cl;
    /* A loader has the function even if the driver behind it has not. */
    cl_uint most = 0;
    cl->clGetDeviceInfo(replay->device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES, sizeof most, &most,
                        NULL);
    if (most < 2 || !cl->clCreateSubDevices)
        return;
    for (cl_uint step = 1; step_of(units, step) < units; step++) {
        cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS,
                                                 step_of(units, step), 0, 0};
        cl_device_id part;
        if (!has(replay, step_of(units, step)) &&
            cl->clCreateSubDevices(replay->device, counts, 1, &part, NULL) == CL_SUCCESS)
            offer_device(replay, part, true);
    }
}

/* The core groups of one Mali are devices of one name. */
static void try_core_groups(struct kj_cl_replay *replay, cl_uint units)
{
    const struct kj_cl *cl = replay->snapshot.cl;
    cl_device_id devices[MAX_SIBLINGS] = {0};
    cl->clGetContextInfo(replay->snapshot.context, CL_CONTEXT_DEVICES, sizeof devices, devices,
                         NULL);
    const struct kj_cl_device *own = kj_cl_device(cl, replay->device);
    for (size_t i = 0; own && own->info.integrated && i < MAX_SIBLINGS && devices[i]; i++) {
        const struct kj_cl_device *other = kj_cl_device(cl, devices[i]);
        if (other && strcmp(other->info.name, own->info.name) == 0 &&
            units_of(cl, devices[i]) != units)
            offer_device(replay, devices[i], false);
    }
}

/* One work-group for each busy unit. */
static void try_fewer_groups(struct kj_cl_replay *replay, cl_uint units)
{
    struct kj_cl_variant shape = replay->whole;
    if (!shape.has_local) {
        size_t group = PREFERRED_GROUP;
        replay->snapshot.cl->clGetKernelWorkGroupInfo(replay->launch->kernel, replay->device,
                                                      CL_KERNEL_WORK_GROUP_SIZE, sizeof group,
                                                      &group, NULL);
        group = group < PREFERRED_GROUP ? group : PREFERRED_GROUP;
        shape.local[0] = group < shape.global[0] ? group : shape.global[0];
        shape.has_local = true;
    }
    for (cl_uint step = 1; step <= STEPS; step++) {
        struct kj_cl_variant variant = shape;
        variant.units = 1;
        for (int i = 0; i < 3 && variant.units; i++) {
            size_t groups = shape.local[i] ? shape.global[i] / shape.local[i] : 0;
            size_t wanted = step_of(units, step) / variant.units;
            groups = wanted < groups ? wanted : groups;
            variant.global[i] = groups * shape.local[i];
            variant.units *= (uint32_t)groups;
        }
        offer(replay, variant);
    }
}

static int by_units(const void *left, const void *right)
{
    const struct kj_cl_variant *a = left, *b = right;
    return (a->units > b->units) - (a->units < b->units);
}

size_t kj_cl_partition(void *context, struct kj_partition partitions[KJ_MAX_PARTITIONS])
{
    struct kj_cl_replay *replay = context;
    struct kj_cl_variant all = replay->whole;
    all.units = units_of(replay->snapshot.cl, replay->device);
    try_sub_devices(replay, all.units);
    if (!replay->part_count)
        try_core_groups(replay, all.units);
    if (replay->part_count)
        offer(replay, all);
    else
        try_fewer_groups(replay, all.units);
    qsort(replay->parts, replay->part_count, sizeof *replay->parts, by_units);
    for (size_t i = 0; i < replay->part_count; i++)
        partitions[i] = (struct kj_partition){replay->parts[i].units,
                                              (int64_t)kj_cl_volume(replay->parts[i].global, 3)};
    return replay->part_count;
}

void kj_cl_release_partitions(struct kj_cl_replay *replay)
{
    while (replay->part_count)
        release(replay->snapshot.cl, &replay->parts[--replay->part_count]);
}
