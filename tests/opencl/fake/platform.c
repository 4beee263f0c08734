#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 8 };

struct _cl_platform_id {
    const cl_icd_dispatch *dispatch;
};

static struct _cl_platform_id platform = {&fake_dispatch};
static struct _cl_device_id devices[MAX_DEVICES];
static int device_count;

static __attribute__((constructor)) void read_devices(void)
{
    static char text[4096];
    const char *wanted = getenv("FAKE_OPENCL_DEVICES");
    snprintf(text, sizeof text, "%s", wanted ? wanted : "type=gpu");
    for (char *rest = text; rest && device_count < MAX_DEVICES; device_count++)
        devices[device_count] =
            (struct _cl_device_id){.dispatch = &fake_dispatch, .settings = strsep(&rest, ";")};
}

const char *fake_setting(const char *list, const char *key, const char *fallback, char value[128])
{
    size_t length = strlen(key);
    for (const char *at = list; at && *at; at += strcspn(at, ","), at += *at == ',')
        if (strncmp(at, key, length) == 0 && sscanf(at + length, "=%127[^,]", value) == 1)
            return value;
    return fallback;
}

double fake_number(const char *list, const char *key, double fallback)
{
    char value[128];
    return fake_setting(list, key, NULL, value) ? strtod(value, NULL) : fallback;
}

cl_int fake_answer(const void *answer, size_t length, size_t capacity, void *value, size_t *size)
{
    if (size)
        *size = length;
    if (value && length <= capacity)
        memcpy(value, answer, length);
    return value && length > capacity ? CL_INVALID_VALUE : CL_SUCCESS;
}

cl_int fake_text(const char *text, size_t capacity, void *value, size_t *size)
{
    return fake_answer(text, strlen(text) + 1, capacity, value, size);
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (platforms && capacity)
        *platforms = &platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id id, KJ_CL_QUERY)
{
    return TEXT(name == CL_PLATFORM_VERSION          ? "OpenCL 1.2 fake"
                : name == CL_PLATFORM_EXTENSIONS     ? "cl_khr_icd"
                : name == CL_PLATFORM_ICD_SUFFIX_KHR ? "FAKE"
                : name == CL_PLATFORM_PROFILE        ? "FULL_PROFILE"
                                                     : "Fake OpenCL");
}

static cl_device_type type_of(cl_device_id device)
{
    char value[128];
    const char *type = fake_setting(device->settings, "type", "gpu", value);
    return *type == 'c'   ? CL_DEVICE_TYPE_CPU
           : *type == 'a' ? CL_DEVICE_TYPE_ACCELERATOR
                          : CL_DEVICE_TYPE_GPU;
}

cl_int clGetDeviceIDs(cl_platform_id id, cl_device_type type, cl_uint capacity, cl_device_id *found,
                      cl_uint *count)
{
    cl_uint matches = 0;
    for (int i = 0; i < device_count; i++)
        if (type & type_of(&devices[i]) || (type == CL_DEVICE_TYPE_DEFAULT && i == 0)) {
            if (found && matches < capacity)
                found[matches] = &devices[i];
            matches++;
        }
    if (count)
        *count = matches;
    return matches ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static const char *pci_extension(cl_device_id device)
{
    char value[128];
    if (!fake_setting(device->settings, "pci", NULL, value))
        return "";
    const char *query = fake_setting(device->settings, "pci_query", "khr", value);
    return *query == 'n'   ? "cl_nv_device_attribute_query"
           : *query == 'a' ? "cl_amd_device_attribute_query"
                           : "cl_khr_pci_bus_info";
}

static cl_int hardware_info(cl_device_id device, KJ_CL_QUERY)
{
    char text[128];
    cl_uchar bytes[24] = {0};
    if (name == 0x106A && fake_setting(device->settings, "uuid", NULL, text)) {
        for (size_t i = 0; i < 16; i++)
            bytes[i] = (cl_uchar)strtoul((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
        return fake_answer(bytes, 16, capacity, value, size);
    }
    cl_uint pci[4];
    if (sscanf(fake_setting(device->settings, "pci", "", text), "%x:%x:%x.%x", &pci[0], &pci[1],
               &pci[2], &pci[3]) != 4)
        return CL_INVALID_VALUE;
    const char *extension = pci_extension(device);
    if (name == 0x410F && strstr(extension, "khr"))
        return fake_answer(pci, sizeof pci, capacity, value, size);
    if (name >= 0x4008 && name <= 0x400A && strstr(extension, "nv"))
        return ANSWER(cl_uint, name == 0x4008   ? pci[1]
                               : name == 0x4009 ? pci[2] << 3 | pci[3]
                                                : pci[0]);
    if (name != 0x4037 || !strstr(extension, "amd"))
        return CL_INVALID_VALUE;
    bytes[0] = 1;
    for (int i = 1; i < 4; i++)
        bytes[20 + i] = (cl_uchar)pci[i];
    return fake_answer(bytes, sizeof bytes, capacity, value, size);
}

cl_int clGetDeviceInfo(cl_device_id device, KJ_CL_QUERY)
{
    char text[128], extensions[128];
    switch (name) {
    case CL_DEVICE_NAME:
        return TEXT(fake_setting(device->settings, "name", "Fake device", text));
    case CL_DEVICE_VENDOR:
    case CL_DRIVER_VERSION:
        return TEXT("fake");
    case CL_DEVICE_VERSION:
        return TEXT("OpenCL 1.2 fake");
    case CL_DEVICE_EXTENSIONS:
        snprintf(extensions, sizeof extensions, "%s %s", pci_extension(device),
                 fake_setting(device->settings, "uuid", NULL, text) ? "cl_khr_device_uuid" : "");
        return TEXT(extensions);
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, type_of(device));
    case CL_DEVICE_PLATFORM:
        return ANSWER(cl_platform_id, &platform);
    case CL_DEVICE_PARENT_DEVICE:
        return ANSWER(cl_device_id, NULL);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(cl_bool, (cl_bool)fake_number(device->settings, "unified", 0));
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, (cl_uint)fake_number(device->settings, "units", 4));
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
        return ANSWER(cl_uint, 600);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return ANSWER(size_t, 256);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, 1 << 28);
    default:
        return hardware_info(device, name, capacity, value, size);
    }
}

void *clGetExtensionFunctionAddress(const char *name)
{
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)clGetPlatformIDs
           : strcmp(name, "clGetPlatformInfo") == 0    ? (void *)clGetPlatformInfo
                                                       : NULL;
}

/* clang-format off */
#define FUNCTIONS(X) \
    X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
    X(clGetExtensionFunctionAddress) X(clCreateContext) X(clCreateContextFromType) \
    X(clGetContextInfo) X(clReleaseContext) X(clCreateCommandQueue) X(clGetCommandQueueInfo) \
    X(clReleaseCommandQueue) X(clCreateBuffer) X(clGetMemObjectInfo) X(clReleaseMemObject) \
    X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramInfo) X(clGetProgramBuildInfo) \
    X(clReleaseProgram) X(clCreateKernel) X(clSetKernelArg) X(clGetKernelInfo) \
    X(clGetKernelWorkGroupInfo) X(clReleaseKernel) X(clEnqueueNDRangeKernel) X(clEnqueueTask) \
    X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer) \
    X(clEnqueueMarkerWithWaitList) X(clFlush) X(clFinish) X(clWaitForEvents) X(clGetEventInfo) \
    X(clGetEventProfilingInfo) X(clEnqueueMarker) X(clCreatePipe) \
    X(clRetainEvent) X(clReleaseEvent) X(clCreateUserEvent) \
    X(clSetUserEventStatus) X(clSetEventCallback)
/* clang-format on */
#define ENTRY(name) .name = (name),

const cl_icd_dispatch fake_dispatch = {FUNCTIONS(ENTRY)};
