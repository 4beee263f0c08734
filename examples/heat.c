/* An ordinary OpenCL program that knows nothing of kerjoule. For three seconds, heat spreads over
 * a plate, which is bound by memory, and now and then the plate is shaded, which is bound by
 * arithmetic. It uses the first GPU, or else any device. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 1024, SECONDS = 3, MOST_PLATFORMS = 16 };

static const char *source =
    "kernel void spread(global const float *from, global float *to) {"
    "    int i = get_global_id(0), n = get_global_size(0);"
    "    float around = from[(i + 1) % n] + from[(i + n - 1) % n] + from[(i + 1024) % n] +"
    "                   from[(i + n - 1024) % n];"
    "    to[i] = i == n / 2 ? 100 : around / 4;"
    "}"
    "kernel void shade(global const float *plate, global float *picture) {"
    "    float x = plate[get_global_id(0)] / 100;"
    "    for (int i = 0; i < 64; i++) x = 3.7f * x * (1 - x) + 0.01f;"
    "    picture[get_global_id(0)] = x;"
    "}";

static void check(cl_int status, const char *step)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "heat: %s failed with OpenCL error %d\n", step, status);
        exit(1);
    }
}

static cl_device_id choose_device(void)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count;
    check(clGetPlatformIDs(MOST_PLATFORMS, platforms, &count), "finding a platform");
    cl_device_id device = NULL;
    const cl_device_type best_first[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    for (int type = 0; type < 2; type++)
        for (cl_uint i = 0; i < count && i < MOST_PLATFORMS && !device; i++)
            clGetDeviceIDs(platforms[i], best_first[type], 1, &device, NULL);
    check(device ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "finding a device");
    return device;
}

static void launch(cl_command_queue queue, cl_kernel kernel, cl_mem from, cl_mem to)
{
    clSetKernelArg(kernel, 0, sizeof from, &from);
    clSetKernelArg(kernel, 1, sizeof to, &to);
    size_t cells = (size_t)SIDE * SIDE;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &cells, NULL, 0, NULL, NULL), "a launch");
}

int main(void)
{
    cl_int status;
    cl_device_id device = choose_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "building the kernels");
    cl_kernel spread = clCreateKernel(program, "spread", NULL);
    cl_kernel shade = clCreateKernel(program, "shade", NULL);

    static float plate[SIDE * SIDE];
    cl_mem buffers[3];
    for (int i = 0; i < 3; i++)
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof plate, plate, NULL);
    unsigned steps = 0, seed = 1;
    for (time_t end = time(NULL) + SECONDS; time(NULL) <= end; clFinish(queue)) {
        for (int i = rand_r(&seed) % 16; i >= 0; i--, steps++)
            launch(queue, spread, buffers[steps % 2], buffers[1 - steps % 2]);
        launch(queue, shade, buffers[steps % 2], buffers[2]);
    }
    check(clEnqueueReadBuffer(queue, buffers[steps % 2], CL_TRUE, 0, sizeof plate, plate, 0, NULL,
                              NULL),
          "reading the plate");
    printf("After %u steps it is %.1f degrees beside the flame.\n", steps,
           plate[SIDE * SIDE / 2 + 1]);
    return 0;
}
