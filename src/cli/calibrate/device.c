#include "cli/calibrate/device.h"

#include "os/memory.h"
#include "os/os.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

#define CALLS(X)                                                                                   \
    X(clGetPlatformIDs)                                                                            \
    X(clGetDeviceIDs)                                                                              \
    X(clGetDeviceInfo)                                                                             \
    X(clCreateContext)                                                                             \
    X(clCreateCommandQueue)                                                                        \
    X(clCreateBuffer)                                                                              \
    X(clCreateProgramWithSource)                                                                   \
    X(clBuildProgram)                                                                              \
    X(clCreateKernel)                                                                              \
    X(clSetKernelArg)                                                                              \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clFinish)                                                                                    \
    X(clReleaseKernel)                                                                             \
    X(clReleaseProgram) X(clReleaseMemObject) X(clReleaseCommandQueue) X(clReleaseContext)

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

static const char *const libraries[] = {"libOpenCL.so.1", "libOpenCL.so", "OpenCL.dll",
                                        "/System/Library/Frameworks/OpenCL.framework/OpenCL"};

/* One keeps every unit's arithmetic busy; the other only takes time, on a single work-item. */
static const char source[] =
    "kernel void " KJ_BURN_NAME "(global float *out, uint rounds) {"
    "  float4 a = (float4)(0.1f, 0.2f, 0.3f, 0.4f) + get_global_id(0) * 1e-7f, b = -a;"
    "  for (uint i = 0; i < rounds; i++) { a = mad(a, a, -1.9f); b = mad(b, b, -1.8f); }"
    "  if (dot(a, b) > 100) *out = a.x; }"
    "kernel void nap(global float *out, uint rounds) {"
    "  float a = 0.1f;"
    "  for (uint i = 0; i < rounds; i++) a = mad(a, a, -1.9f);"
    "  *out = a; }";

struct kj_load_device {
#define POINTER(name) __typeof__(name) *(name);
    CALLS(POINTER)
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    cl_mem out;
    cl_program program;
    cl_kernel kernels[KJ_LOAD_KERNELS];
    size_t items[KJ_LOAD_KERNELS];
    cl_int status; /* of the first call that failed */
};

static bool load_opencl(struct kj_load_device *device, struct kj_error *error)
{
    void *library = NULL;
    for (size_t i = 0; !library && i < KJ_COUNT(libraries); i++)
        library = kj_library_open(libraries[i]);
    bool whole = library;
#define FIND(name) whole = whole && (device->name = kj_library_symbol(library, #name));
    CALLS(FIND)
    return whole ||
           KJ_FAIL(error, "calibration needs OpenCL, and no OpenCL library was found. Install "
                          "your GPU's OpenCL driver; kerjoule run works without a calibration");
}

static size_t list_devices(const struct kj_load_device *device, cl_device_id *ids)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    size_t count = 0;
    device->clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < MOST_PLATFORMS && count < MOST_DEVICES; i++) {
        cl_uint room = (cl_uint)(MOST_DEVICES - count), found = 0;
        device->clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, ids + count, &found);
        count += found < room ? found : room;
    }
    return count;
}

bool kj_load_device_is_cpu(const struct kj_load_device *device)
{
    cl_device_type type = 0;
    device->clGetDeviceInfo(device->id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    return type & CL_DEVICE_TYPE_CPU;
}

static bool choose(struct kj_load_device *device, const char *wanted, struct kj_error *error)
{
    cl_device_id ids[MOST_DEVICES];
    size_t count = list_devices(device, ids);
    if (!count)
        return KJ_FAIL(error, "calibration needs an OpenCL device, and there is none. Install your "
                              "GPU's OpenCL driver; kerjoule run works without a calibration");
    bool by_number =
        wanted && *wanted && !wanted[strspn(wanted, "0123456789")] && strlen(wanted) < 3;
    char list[768] = "";
    for (size_t i = 0; i < count; i++) {
        char name[256] = "";
        device->id = ids[i];
        device->clGetDeviceInfo(ids[i], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
        if (by_number ? strtoul(wanted, NULL, 10) == i
            : wanted  ? !!strstr(name, wanted)
                      : !kj_load_device_is_cpu(device))
            return true;
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%zu (%s)", i ? ", " : "", i,
                 name);
    }
    device->id = ids[0];
    return !wanted || KJ_FAIL(error, "no OpenCL device matches '%s'; there are: %s", wanted, list);
}

static bool build(struct kj_load_device *device)
{
    const char *text = source, *names[] = {KJ_BURN_NAME, "nap"};
    cl_int *status = &device->status;
    if (!(device->context = device->clCreateContext(NULL, 1, &device->id, NULL, NULL, status)) ||
        !(device->queue = device->clCreateCommandQueue(device->context, device->id, 0, status)) ||
        !(device->out = device->clCreateBuffer(device->context, CL_MEM_WRITE_ONLY, sizeof(cl_float),
                                               NULL, status)) ||
        !(device->program =
              device->clCreateProgramWithSource(device->context, 1, &text, NULL, status)) ||
        (*status = device->clBuildProgram(device->program, 1, &device->id, "", NULL, NULL)))
        return false;
    for (size_t i = 0; i < KJ_LOAD_KERNELS; i++)
        if (!(device->kernels[i] = device->clCreateKernel(device->program, names[i], status)) ||
            (*status = device->clSetKernelArg(device->kernels[i], 0, sizeof(cl_mem), &device->out)))
            return false;
    cl_uint units = 1;
    device->clGetDeviceInfo(device->id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    device->items[KJ_BURN] = (size_t)units * 1024;
    device->items[KJ_NAP] = 1;
    return true;
}

struct kj_load_device *kj_load_device_open(const char *wanted, struct kj_error *error)
{
    struct kj_load_device *device = KJ_NEW(struct kj_load_device, 1);
    if (load_opencl(device, error) && choose(device, wanted, error)) {
        if (build(device))
            return device;
        kj_set_error(
            error,
            "the device could not build the load (OpenCL error %d); choose another with --device",
            device->status);
    }
    kj_load_device_close(device);
    return NULL;
}

void kj_load_device_close(struct kj_load_device *device)
{
    for (size_t i = 0; i < KJ_LOAD_KERNELS; i++)
        if (device->kernels[i])
            device->clReleaseKernel(device->kernels[i]);
    if (device->program)
        device->clReleaseProgram(device->program);
    if (device->out)
        device->clReleaseMemObject(device->out);
    if (device->queue)
        device->clReleaseCommandQueue(device->queue);
    if (device->context)
        device->clReleaseContext(device->context);
    free(device);
}

void kj_load_device_launch(struct kj_load_device *device, enum kj_load_kernel kernel,
                           uint32_t rounds)
{
    if (!device->status)
        device->status = device->clSetKernelArg(device->kernels[kernel], 1, sizeof rounds, &rounds);
    if (!device->status)
        device->status =
            device->clEnqueueNDRangeKernel(device->queue, device->kernels[kernel], 1, NULL,
                                           &device->items[kernel], NULL, 0, NULL, NULL);
}

bool kj_load_device_finish(struct kj_load_device *device, struct kj_error *error)
{
    if (!device->status)
        device->status = device->clFinish(device->queue);
    return !device->status ||
           KJ_FAIL(error, "the load failed with OpenCL error %d", device->status);
}
