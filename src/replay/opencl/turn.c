/* A kernel's turn at being replayed, which happens inside the program's enqueue call. */
#include "hooks/hash.h"
#include "hooks/opencl/kinds.h"
#include "hooks/opencl/queues.h"
#include "hooks/opencl/routes.h"
#include "hooks/opencl/session.h"
#include "replay/opencl/bursts.h"
#include "replay/opencl/effects.h"
#include "replay/opencl/quiet.h"

#include <stdlib.h>

static const char BUSY[] = "the program's work was waiting for a user event or for later commands";
static const char FAILED[] = "the driver refused the program's own launch";

static bool can_replay(const struct kj_cl *cl)
{
    return cl->clEnqueueMarker && cl->clFinish && cl->clFlush && cl->clWaitForEvents &&
           cl->clGetMemObjectInfo && cl->clGetProgramInfo && cl->clGetProgramBuildInfo &&
           cl->clGetKernelWorkGroupInfo && cl->clCreateCommandQueue && cl->clCreateBuffer &&
           cl->clEnqueueCopyBuffer;
}

/* A queue of our own is in order, has profiling, and holds nothing of the program's. */
static bool open_queue(struct kj_cl_replay *replay)
{
    const struct kj_cl_launch *launch = replay->launch;
    struct kj_cl_snapshot *snapshot = &replay->snapshot;
    const struct kj_cl *cl = snapshot->cl;
    cl->clGetCommandQueueInfo(launch->queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                              &snapshot->context, NULL);
    cl->clGetCommandQueueInfo(launch->queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &replay->device,
                              NULL);
    snapshot->queue = cl->clCreateCommandQueue(snapshot->context, replay->device,
                                               CL_QUEUE_PROFILING_ENABLE, NULL);
    replay->whole = (struct kj_cl_variant){.queue = snapshot->queue, .has_local = launch->local};
    for (cl_uint i = 0; i < 3; i++) {
        replay->whole.global[i] = i < launch->dimensions ? launch->global[i] : 1;
        replay->whole.local[i] = i < launch->dimensions && launch->local ? launch->local[i] : 1;
    }
    return snapshot->queue;
}

static const char *prepare(struct kj_cl_replay *replay, const char *name)
{
    const struct kj_cl_launch *launch = replay->launch;
    const struct kj_cl *cl = replay->snapshot.cl;
    if (!can_replay(cl) || !open_queue(replay))
        return "the driver lacks what replaying needs";
    struct kj_cl_reach *reach;
    size_t count;
    const char *problem = kj_cl_reach_of(launch->kernel, &reach, &count);
    if (!problem)
        problem = kj_cl_side_effect(cl, launch->kernel, name, replay->device);
    if (!problem && !kj_cl_wait_for_quiet(cl, launch->queue, launch->wait_count, launch->waits))
        problem = BUSY;
    if (!problem)
        problem = kj_cl_save(&replay->snapshot, reach, count);
    free(reach);
    return problem;
}

static const char *repeat(struct kj_cl_replay *replay)
{
    struct kj_cl_snapshot *snapshot = &replay->snapshot;
    if (!kj_cl_wait_for_quiet(snapshot->cl, replay->launch->queue, 0, NULL))
        return BUSY;
    const char *problem = kj_cl_find_changes(snapshot);
    if (problem)
        return problem;
    struct kj_replay_target target = {replay, 0, kj_cl_burst, kj_cl_partition};
    for (size_t i = 0; i < snapshot->count; i++)
        target.rewind_bytes += (int64_t)snapshot->items[i].changed_size;
    kj_replay_serve(&target);
    kj_cl_release_partitions(replay);
    if (!kj_cl_restore(snapshot))
        kj_cl_note("The OpenCL driver failed to restore memory after a replay, so do not trust "
                   "the program's results from this run.");
    return NULL;
}

static cl_int take_turn(const struct kj_cl *cl, const struct kj_cl_launch *launch, const char *name)
{
    struct kj_cl_replay replay = {.launch = launch, .snapshot.cl = cl};
    const void *outer = kj_cl_begin_own_calls();
    kj_cl_close_gate();
    const char *problem = prepare(&replay, name);
    cl_int status = kj_cl_trace_launch(cl, launch);
    if (!problem)
        problem = status == CL_SUCCESS ? repeat(&replay) : FAILED;
    kj_cl_snapshot_free(&replay.snapshot);
    if (replay.snapshot.queue)
        cl->clReleaseCommandQueue(replay.snapshot.queue);
    kj_cl_open_gate();
    kj_cl_end_own_calls(outer);
    bool passing = problem == BUSY || problem == FAILED || problem == kj_cl_mapped;
    kj_replay_end(problem ? &(struct kj_replay_refusal){problem, passing} : NULL);
    return status;
}

cl_int kj_cl_launch(const struct kj_cl *cl, const struct kj_cl_launch *launch)
{
    bool sound = launch->queue && launch->dimensions >= 1 && launch->dimensions <= 3;
    int64_t size = sound ? (int64_t)kj_cl_volume(launch->global, launch->dimensions) : 0;
    uint64_t name_hash = size && kj_cl_may_wait() ? kj_cl_name_hash(launch->kernel) : 0;
    const struct kj_cl_queue *queue =
        name_hash && kj_cl_recording() ? kj_cl_queue(cl, launch->queue) : NULL;
    if (!queue || !queue->device)
        return kj_cl_trace_launch(cl, launch);
    const struct kj_device_info *device = &queue->device->info;
    uint64_t key = kj_hash_number(kj_hash_number(name_hash, (uint64_t)size), device->id);
    char *name = kj_replay_is_due(key) ? kj_cl_kernel_name(cl, launch->kernel) : NULL;
    bool accepted =
        name && kj_replay_offer(key, &(struct kj_replay_kernel){
                                         name, kj_cl_recorded_size(queue->device, name, size),
                                         *device, device->type == KJ_DEVICE_ACCELERATOR});
    cl_int status = accepted ? take_turn(cl, launch, name) : kj_cl_trace_launch(cl, launch);
    free(name);
    return status;
}
