/* Three kernels of different power, on the first GPU or else the first device.
 *
 * usage: opencl_kernels tune MICROSECONDS        prints the rounds that give each that length
 *        opencl_kernels loop|NAME ROUNDS...      runs all in turn, or one in bursts at half duty
 *
 * It ends by printing a digest of the results. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KERNELS = 3, GROUP = 256, INPUTS = 1 << 26, BURST = 400, BURSTS = 60, MOST_PLATFORMS = 8 };

static const char *const NAMES[KERNELS] = {"polynomial", "sweep", "sines"};
static const char *source =
    "#define KERNEL(name) kernel void name(global float *out, global float4 *in, uint rounds)\n"
    "#define I get_global_id(0)\n"
    "KERNEL(polynomial) { float4 x = in[I];\n"
    "    for (uint i = 0; i < rounds * 16; i++) x = fma(x, x, -1.9f);\n"
    "    out[I] += x.x + x.y + x.z + x.w; }\n"
    "KERNEL(sweep) { float4 x = 0;\n"
    "    for (uint i = 0; i < rounds; i++) x += in[(i * get_global_size(0) + I) % (1 << 24)];\n"
    "    out[I] += x.x + x.y + x.z + x.w; }\n"
    "KERNEL(sines) { float x = in[I].x;\n"
    "    for (uint i = 0; i < rounds * 8; i++) x = native_sin(x * 7.3f + 1);\n"
    "    out[I] += x; }\n";

static cl_command_queue queue;
static cl_kernel kernels[KERNELS];
static cl_mem out;
static size_t items;
static float *host;

static cl_device_id find_device(void)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL) == CL_SUCCESS)
            return device;
    if (!count || clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        exit(2);
    return device;
}

static void set_up(void)
{
    cl_device_id device = find_device();
    cl_uint units = 1;
    clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    items = (size_t)units * 8 * GROUP;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL) || !(host = calloc(INPUTS, 4)))
        exit(2);
    out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, items * 4, host, NULL);
    for (cl_uint i = 0; i < INPUTS; i++)
        host[i] = (float)(i * 2654435761U >> 8) / (1 << 24);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, INPUTS * sizeof *host, host, NULL);
    for (int i = 0; i < KERNELS; i++) {
        kernels[i] = clCreateKernel(program, NAMES[i], NULL);
        clSetKernelArg(kernels[i], 0, sizeof out, &out);
        clSetKernelArg(kernels[i], 1, sizeof in, &in);
    }
}

static void launch(int which, cl_uint rounds, cl_event *event)
{
    clSetKernelArg(kernels[which], 2, sizeof rounds, &rounds);
    if (clEnqueueNDRangeKernel(queue, kernels[which], 1, NULL, &items, &(size_t){GROUP}, 0, NULL,
                               event))
        exit(2);
}

static cl_uint tune(int which, double microseconds)
{
    cl_uint rounds = 20;
    for (int pass = 0; pass < 6; pass++) {
        cl_event event;
        cl_ulong start, end;
        launch(which, rounds, NULL);
        launch(which, rounds, &event);
        clFinish(queue);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        clReleaseEvent(event);
        rounds = 1 + (cl_uint)(rounds * microseconds * 1e3 / (double)(end - start));
    }
    return rounds;
}

static void run(const char *mode, char **rounds)
{
    int alone = KERNELS - 1;
    while (alone >= 0 && strcmp(mode, NAMES[alone]) != 0)
        alone--;
    for (int burst = 0; burst < BURSTS; burst++) {
        for (int i = 0; i < BURST; i++) {
            int which = alone < 0 ? i % KERNELS : alone;
            launch(which, (cl_uint)strtoul(rounds[which], NULL, 10), NULL);
        }
        clFinish(queue);
        if (alone >= 0)
            usleep(23000);
    }
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, items * 4, host, 0, NULL, NULL);
    unsigned long long digest = 0;
    for (size_t i = 0; i < items * 4; i++)
        digest = digest * 1000003 + ((unsigned char *)host)[i];
    printf("%llx\n", digest);
}

int main(int count, char **words)
{
    if (count != 3 && count != 2 + KERNELS)
        return 2;
    set_up();
    for (int i = 0; count == 3 && i < KERNELS; i++)
        printf("%u\n", tune(i, strtod(words[2], NULL)));
    if (count != 3)
        run(words[1], words + 2);
    return 0;
}
