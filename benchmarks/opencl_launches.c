/* Launches an empty kernel, with a clFinish after every thousand, and prints the loop's seconds and
 * the process's peak memory in KiB.
 *
 * usage: opencl_launches LAUNCHES THREADS [profile]
 *
 * With `profile` it reads its own event times, which is the least that any tracer must do. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCH = 1000, MAX_THREADS = 64 };

static long launches_per_thread;
static bool profile;

struct lane {
    cl_command_queue queue;
    cl_kernel kernel;
    pthread_t thread;
};

static void run_batch(const struct lane *lane)
{
    cl_event events[BATCH];
    for (int i = 0; i < BATCH; i++)
        if (clEnqueueNDRangeKernel(lane->queue, lane->kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL,
                                   profile ? &events[i] : NULL) != CL_SUCCESS)
            abort();
    clFinish(lane->queue);
    for (int i = 0; profile && i < BATCH; i++) {
        cl_ulong time;
        clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, sizeof time, &time, NULL);
        clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof time, &time, NULL);
        clReleaseEvent(events[i]);
    }
}

static void *run_lane(void *lane)
{
    for (long done = 0; done < launches_per_thread; done += BATCH)
        run_batch(lane);
    return NULL;
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static long peak_kib(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    long kib = 0;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", 6) == 0)
            kib = strtol(line + 6, NULL, 10);
    if (status)
        fclose(status);
    return kib;
}

int main(int count, char **words)
{
    long threads = count > 2 ? strtol(words[2], NULL, 10) : 0;
    cl_platform_id platform;
    cl_device_id device;
    if (threads < 1 || threads > MAX_THREADS || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    launches_per_thread = strtol(words[1], NULL, 10) / threads;
    profile = count > 3;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    const char *source = "kernel void empty(void) {}";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    struct lane lanes[MAX_THREADS];
    for (int i = 0; i < threads; i++) {
        lanes[i].queue =
            clCreateCommandQueue(context, device, profile ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
        lanes[i].kernel = clCreateKernel(program, "empty", NULL);
        run_batch(&lanes[i]);
    }
    double start_s = now_s();
    for (int i = 0; i < threads; i++)
        pthread_create(&lanes[i].thread, NULL, run_lane, &lanes[i]);
    for (int i = 0; i < threads; i++)
        pthread_join(lanes[i].thread, NULL);
    double loop_s = now_s() - start_s;
    printf("%.6f %ld\n", loop_s, peak_kib());
    return 0;
}
