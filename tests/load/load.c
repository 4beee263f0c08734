/* An OpenCL program whose kernels draw known power from the fake meter.
 *
 * usage: load SECONDS NAME:EXTRA_W:MILLISECONDS...
 *
 * It runs the kernels and pauses in random order on the first device, and prints how often it
 * launched each. A kernel's last argument is its length in rounds of about a nanosecond. */
#define CL_TARGET_OPENCL_VERSION 120
#include "load/meter.h"

#include <CL/cl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_KERNELS = 8 };

struct kernel {
    const char *name;
    double extra_w, milliseconds;
    cl_kernel handle;
    int launches;
};

static cl_context context;
static cl_command_queue queue;
static atomic_int running;

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "load: %s failed with %d\n", what, status);
        exit(1);
    }
}

static void CL_CALLBACK started(__attribute__((unused)) cl_event event,
                                __attribute__((unused)) cl_int status, void *kernel)
{
    fake_meter_add(((struct kernel *)kernel)->extra_w);
}

static void CL_CALLBACK ended(__attribute__((unused)) cl_event event,
                              __attribute__((unused)) cl_int status, void *kernel)
{
    fake_meter_add(-((struct kernel *)kernel)->extra_w);
    running--;
}

static void build(struct kernel *kernel, cl_device_id device, cl_mem result)
{
    char text[512];
    snprintf(text, sizeof text,
             "kernel void %s(global uint *result, uint rounds) { uint x = *result;"
             "for (uint i = 0; i < rounds; i++) x = (x ^ x >> 7) * 31 + i; *result = x; }",
             kernel->name);
    cl_int status;
    const char *source = text;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
    kernel->handle = clCreateKernel(program, kernel->name, &status);
    check(status, "clCreateKernel");
    clReleaseProgram(program);
    clSetKernelArg(kernel->handle, 0, sizeof result, &result);
}

/* The gate holds the launch until its callbacks are in place. */
static void launch(struct kernel *kernel, double length)
{
    cl_uint rounds = (cl_uint)(kernel->milliseconds * 1e6 * length);
    clSetKernelArg(kernel->handle, 1, sizeof rounds, &rounds);
    cl_event gate = clCreateUserEvent(context, NULL), event;
    check(clEnqueueNDRangeKernel(queue, kernel->handle, 1, NULL, &(size_t){1}, NULL, 1, &gate,
                                 &event),
          "clEnqueueNDRangeKernel");
    running++;
    clSetEventCallback(event, CL_RUNNING, started, kernel);
    clSetEventCallback(event, CL_COMPLETE, ended, kernel);
    clSetUserEventStatus(gate, CL_COMPLETE);
    check(clFinish(queue), "clFinish");
    while (running)
        usleep(50);
    clReleaseEvent(event);
    clReleaseEvent(gate);
    kernel->launches++;
}

int main(int argc, char **argv)
{
    int count = argc - 2;
    if (count < 1 || count > MOST_KERNELS)
        return 2;
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &status);
    cl_mem result =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(cl_uint), &(cl_uint){1}, NULL);

    static struct kernel kernels[MOST_KERNELS];
    for (int i = 0; i < count; i++) {
        char *rest = argv[i + 2];
        kernels[i].name = strsep(&rest, ":");
        kernels[i].extra_w = strtod(rest, &rest);
        kernels[i].milliseconds = strtod(rest + 1, NULL);
        build(&kernels[i], device, result);
        launch(&kernels[i], 1);
    }
    unsigned seed = 1;
    for (double end_s = fake_meter_now_s() + strtod(argv[1], NULL); fake_meter_now_s() < end_s;) {
        int choice = rand_r(&seed) % (count + 1);
        double length = 0.5 + rand_r(&seed) / (double)RAND_MAX;
        if (choice < count)
            launch(&kernels[choice], length);
        else
            usleep((useconds_t)(kernels[0].milliseconds * 1e3 * length));
    }
    for (int i = 0; i < count; i++) {
        printf("%s %d\n", kernels[i].name, kernels[i].launches);
        clReleaseKernel(kernels[i].handle);
    }
    clReleaseMemObject(result);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
