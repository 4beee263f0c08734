/* Run it in the folder that holds loop_kernels.h. */
#include "loop.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static const char *source =
    "#define KERNEL(name) kernel void name(global const float *in, global float *out)\n"
    "#define ID ((int)get_global_id(0))\n"
    "#define COUNT ((int)get_global_size(0))\n"
    "#include \"loop_kernels.h\"\n";

static cl_command_queue queue;
static cl_kernel kernels[KERNELS];

static void launch(int kernel)
{
    clEnqueueNDRangeKernel(queue, kernels[kernel], 1, NULL, &(size_t){BLOCKS * THREADS},
                           &(size_t){THREADS}, 0, NULL, NULL);
}

int main(int argc, char **argv)
{
    cl_platform_id platforms[8] = {0};
    cl_device_id device = NULL;
    clGetPlatformIDs(8, platforms, NULL);
    for (int i = 0; i < 8 && platforms[i] && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    if (!device)
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "-I.", NULL, NULL))
        return 1;
    queue = clCreateCommandQueue(context, device, 0, NULL);
    float *values = random_floats();
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, values, NULL), out[KERNELS];
    for (int i = 0; i < KERNELS; i++) {
        out[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, values, NULL);
        kernels[i] = clCreateKernel(program, names[i], NULL);
        clSetKernelArg(kernels[i], 0, sizeof in, &in);
        clSetKernelArg(kernels[i], 1, sizeof in, &out[i]);
    }
    run_rounds(argc, argv, launch);
    int status = 0;
    for (int i = 0; i < KERNELS; i++) {
        status |= clEnqueueReadBuffer(queue, out[i], CL_TRUE, 0, BYTES, values, 0, NULL, NULL);
        print_checksum(values);
    }
    free(values);
    return status != 0;
}
