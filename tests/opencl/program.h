/* What the test programs share. Built with OPEN_LIBRARY, they look every function up in the
 * library that the variable OPENCL_LIBRARY names; otherwise they link it. */
#pragma once

#include "hooks/opencl/api.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef OPEN_LIBRARY
#define CL(name) ((__typeof__(name) *)dlsym(dlopen(getenv("OPENCL_LIBRARY"), RTLD_NOW), #name))
#else
#define CL(name) name
#endif

#define CHECK(call) check(call, #call)

static inline void check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s gave %d\n", call, status);
        abort();
    }
}

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_program program;

static inline void find_device(void)
{
    CHECK(CL(clGetPlatformIDs)(1, &platform, NULL));
    CHECK(CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
}

static inline void build(const char *source)
{
    context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    CHECK(CL(clBuildProgram)(program, 1, &device, "", NULL, NULL));
}

static inline cl_command_queue new_queue(cl_command_queue_properties flags)
{
    return CL(clCreateCommandQueue)(context, device, flags, NULL);
}

static inline cl_kernel new_kernel(const char *name)
{
    return CL(clCreateKernel)(program, name, NULL);
}

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Runs those that the words name. */
static inline int run_scenarios(const struct scenario *scenarios, char **words)
{
    for (; *words; words++) {
        const struct scenario *scenario = scenarios;
        while (scenario->name && strcmp(scenario->name, *words) != 0)
            scenario++;
        if (!scenario->name)
            return 2;
        scenario->run();
    }
    return 0;
}
