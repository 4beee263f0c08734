#pragma once

#include "fake.h"

#define OBJECT                                                                                     \
    const cl_icd_dispatch *dispatch;                                                               \
    atomic_uint references

struct _cl_context {
    OBJECT;
    cl_uint count;
    cl_device_id devices[8];
};

struct _cl_command_queue {
    OBJECT;
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties flags;
};

struct _cl_mem {
    OBJECT;
    cl_context context;
    cl_mem_object_type type;
    cl_mem_flags flags;
    size_t size;
    char bytes[];
};

struct _cl_program {
    OBJECT;
    char source[];
};

struct _cl_kernel {
    OBJECT;
    cl_program program;
    cl_mem counter;
    cl_uint length_ns;
    char name[];
};

struct _cl_event {
    OBJECT;
    cl_command_queue queue;
    cl_device_id device;
    bool profiled;
    _Atomic cl_int status;
    cl_event next, gate; /* the gate is a user event that it waits for */
    double watts;
    int64_t duration_ns;
    int64_t queued_ns, start_ns, end_ns; /* on the host's clock */
    struct {
        void(CL_CALLBACK *notify)(cl_event, cl_int, void *);
        void *data;
    } callbacks[CL_SUBMITTED + 1]; /* one for each status */
};

void *fake_create(size_t size, cl_int *error);
cl_int fake_release(void *object);
