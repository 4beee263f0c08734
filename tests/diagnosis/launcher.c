/* Launches one kernel on the fake OpenCL driver, which takes its last argument as its length.
 *
 * usage: launcher ROUNDS BATCH PAUSE_MS SIZE:MILLISECONDS...
 *
 * Each round queues a batch, waits for it and pauses. Each launch picks a size and a length at
 * random from the list. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    enum { ROUNDS = 1, BATCH, PAUSE_MS, CHOICES };
    cl_platform_id platform;
    cl_device_id device;
    if (argc <= CHOICES || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    const char *source = "kernel void blur(uint length_ns) {}";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_int status = clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "blur", NULL);
    unsigned seed = 1;
    for (long round = strtol(argv[ROUNDS], NULL, 10); round > 0; round--) {
        for (long left = strtol(argv[BATCH], NULL, 10); left > 0; left--) {
            char *choice = argv[CHOICES + rand_r(&seed) % (argc - CHOICES)];
            size_t size = strtoul(choice, &choice, 10);
            cl_uint length_ns = (cl_uint)(1e6 * strtod(choice + 1, NULL));
            status |= clSetKernelArg(kernel, 0, sizeof length_ns, &length_ns);
            status |= clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
        }
        status |= clFinish(queue);
        usleep((useconds_t)(1e3 * strtod(argv[PAUSE_MS], NULL)));
    }
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return status != CL_SUCCESS;
}
