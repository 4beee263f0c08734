/* An OpenCL program whose host thread seems to spin while it waits for its kernel, named work.
 *
 * usage: spinner SYSROOT SECONDS CPU_W [alone]
 *
 * While it spins, it draws CPU_W from the fake meter and the sysroot's proc/stat shows one busy
 * core. With `alone`, it also spins at times without a kernel. */
#define CL_TARGET_OPENCL_VERSION 120
#include "load/meter.h"

#include <CL/cl.h>
#include <fcntl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int stat_file;
static double cpu_w;

/* A live counter of ticks that wraps at the time not spent spinning shows the time spent so. */
static void set_spinning(bool spinning)
{
    static double busy_s;
    busy_s += (spinning ? -1 : 1) * fake_meter_now_s();
    fake_meter_add(spinning ? cpu_w : -cpu_w);
    char text[128];
    int length = snprintf(text, sizeof text, "@cpu  %16.0f 0 {energy %d 100 %16.2f 0} 0 0 0 0\n",
                          100 * fmax(0, busy_s), spinning, -100 * busy_s);
    if (pwrite(stat_file, text, (size_t)length, 0) != length)
        exit(1);
}

int main(int argc, char **argv)
{
    if (argc < 4 || chdir(argv[1]) != 0 || (stat_file = open("proc/stat", O_WRONLY)) < 0)
        return 2;
    cpu_w = strtod(argv[3], NULL);
    cl_platform_id platform;
    cl_device_id device;
    const char *source = "kernel void work(uint ns) {}";
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "work", NULL);

    unsigned seed = 1;
    for (double end_s = fake_meter_now_s() + strtod(argv[2], NULL); fake_meter_now_s() < end_s;) {
        cl_uint ns = 150000000 + (cl_uint)rand_r(&seed) % 250000000;
        int phase = rand_r(&seed) % (argc > 4 ? 3 : 2);
        if (phase)
            set_spinning(true);
        if (phase == 1) {
            clSetKernelArg(kernel, 0, sizeof ns, &ns);
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
            clFinish(queue);
        } else {
            usleep(ns / 1000);
        }
        if (phase)
            set_spinning(false);
    }
    return 0;
}
