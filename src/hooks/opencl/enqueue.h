/* A kernel's launch, as the program asked for it. */
#pragma once

#include "hooks/opencl/devices.h"

struct kj_cl_launch {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_uint dimensions;
    const size_t *offset, *global, *local;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
    bool is_task;
};

/* Enqueues and records it. */
cl_int kj_cl_trace_launch(const struct kj_cl *cl, const struct kj_cl_launch *launch);

/* The same, but the replaying build may also repeat it. */
cl_int kj_cl_launch(const struct kj_cl *cl, const struct kj_cl_launch *launch);

/* 0 without a box. */
size_t kj_cl_volume(const size_t *box, cl_uint dimensions);
