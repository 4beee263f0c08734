#include "launching.h"

#include "hooks/opencl/api.h"
#include "os/windows/native.h"

#ifdef OPEN_LIBRARY
#define CL(name) ((__typeof__(name) *)(void *)GetProcAddress(LoadLibraryA("OpenCL.dll"), #name))
#else
#define CL(name) name
#endif

void launch(int rounds)
{
    cl_platform_id platform;
    cl_device_id device;
    CL(clGetPlatformIDs)(1, &platform, NULL);
    CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, NULL);
    const char *source = "kernel void hot() {} kernel void cold() {}";
    cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    CL(clBuildProgram)(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernels[] = {CL(clCreateKernel)(program, "hot", NULL),
                           CL(clCreateKernel)(program, "cold", NULL)};
    for (int i = 0; i < 2 * rounds; i++) {
        if (getenv("FAKE_OPENCL_KERNEL_US"))
            Sleep(20 + i % 5 * 7);
        CL(clEnqueueNDRangeKernel)
        (queue, kernels[i % 2], 1, NULL, &(size_t){64}, NULL, 0, NULL, NULL);
        if (getenv("FAKE_OPENCL_KERNEL_US"))
            CL(clFinish)(queue);
    }
    CL(clFinish)(queue);
}
