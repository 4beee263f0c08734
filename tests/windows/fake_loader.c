/* An OpenCL.dll in front of driver.dll. It heeds OPENCL_LAYERS only if FAKE_LAYERS is set. */
#include "hooks/opencl/api.h"
#include "os/os.h"

#include <CL/cl_icd.h>

/* clang-format off */
#define FUNCTIONS(X) \
    X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) X(clGetContextInfo) \
    X(clCreateCommandQueue) X(clGetCommandQueueInfo) X(clCreateProgramWithSource) X(clBuildProgram) \
    X(clCreateKernel) X(clGetKernelInfo) X(clEnqueueNDRangeKernel) X(clFinish) X(clGetEventInfo) \
    X(clGetEventProfilingInfo) X(clRetainEvent) X(clReleaseEvent)
/* clang-format on */

#define FORWARD(name)                                                                              \
    static __attribute__((used)) void *to_##name;                                                  \
    __asm__(".text\n.globl " #name "\n.def " #name "; .scl 2; .type 32; .endef\n" #name            \
            ": jmp *to_" #name "(%rip)");
FUNCTIONS(FORWARD)

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    const cl_icd_dispatch *table =
        kj_library_symbol(kj_library_open("driver.dll"), "fake_dispatch");
    if (getenv("FAKE_LAYERS")) {
        cl_int (*init)(cl_uint, const cl_icd_dispatch *, cl_uint *, const cl_icd_dispatch **) =
            kj_library_symbol(kj_library_open(getenv("OPENCL_LAYERS")), "clInitLayer");
        init(sizeof *table / sizeof(void *), table, &(cl_uint){0}, &table);
    }
#define BIND(name) to_##name = (void *)table->name;
    FUNCTIONS(BIND)
    return table->clGetPlatformIDs(capacity, platforms, count);
}
