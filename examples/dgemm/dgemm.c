/* GFLOPS per watt of a double-precision matrix product on any OpenCL device, over a range of
 * sizes and with the transfers apart. To set two devices side by side:
 *
 *     dgemm -d 0 -o cpu.kj && dgemm -d 1 -o card.kj && kerjoule compare cpu.kj card.kj
 *
 * The kernel is a plain tiled one. To judge a device at its best, call its BLAS in multiply(). */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <kerjoule.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { TILE = 16, LARGEST = 16384, MOST_DEVICES = 64, MOST_SENSORS = 16 };

/* Each of 8 x 8 work-items computes 2 x 2 elements of a tile. */
static const char *source =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "kernel void dgemm(global const double2 *a, global const double2 *b, global double2 *c) {"
    "    local double2 left[16][8], right[16][8];"
    "    int x = get_local_id(0), y = 2 * get_local_id(1), pairs = get_global_size(0);"
    "    int column = get_global_id(0), row = 2 * get_global_id(1);"
    "    double2 upper = 0, lower = 0;"
    "    for (int tile = 0; tile < pairs; tile += 8) {"
    "        for (int i = 0; i < 2; i++) {"
    "            left[y + i][x] = a[(row + i) * pairs + tile + x];"
    "            right[y + i][x] = b[(2 * tile + y + i) * pairs + column];"
    "        }"
    "        barrier(CLK_LOCAL_MEM_FENCE);"
    "        for (int k = 0; k < 8; k++) {"
    "            double2 even = right[2 * k][x], odd = right[2 * k + 1][x];"
    "            upper += left[y][k].x * even + left[y][k].y * odd;"
    "            lower += left[y + 1][k].x * even + left[y + 1][k].y * odd;"
    "        }"
    "        barrier(CLK_LOCAL_MEM_FENCE);"
    "    }"
    "    c[row * pairs + column] = upper;"
    "    c[(row + 1) * pairs + column] = lower;"
    "}";

struct product {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    size_t size, bytes;
    double *matrices[3];
    cl_mem buffers[3];
};

static _Noreturn void fail(const char *text)
{
    fprintf(stderr, "dgemm: %s\n", text);
    exit(2);
}

static int multiply(void *context)
{
    struct product *product = context;
    size_t items[] = {product->size / 2, product->size / 2}, group[] = {TILE / 2, TILE / 2};
    return clEnqueueNDRangeKernel(product->queue, product->kernel, 2, NULL, items, group, 0, NULL,
                                  NULL);
}

static int transfer(void *context)
{
    struct product *product = context;
    for (int i = 0; i < 2; i++)
        if (clEnqueueWriteBuffer(product->queue, product->buffers[i], CL_FALSE, 0, product->bytes,
                                 product->matrices[i], 0, NULL, NULL))
            return 1;
    return clEnqueueReadBuffer(product->queue, product->buffers[2], CL_TRUE, 0, product->bytes,
                               product->matrices[2], 0, NULL, NULL);
}

static int finish(void *context)
{
    return clFinish(((struct product *)context)->queue);
}

/* Lists the devices. Without a choice it takes the first that is no CPU. */
static cl_device_id choose_device(long chosen)
{
    cl_platform_id platforms[MOST_DEVICES];
    cl_device_id devices[MOST_DEVICES];
    cl_uint platform_count = 0, count = 0;
    clGetPlatformIDs(MOST_DEVICES, platforms, &platform_count);
    for (cl_uint i = 0, more; i < platform_count && i < MOST_DEVICES; i++)
        if (!clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES - count, devices + count,
                            &more))
            count = count + more < MOST_DEVICES ? count + more : MOST_DEVICES;
    for (cl_uint i = 0; i < count; i++) {
        char name[256] = "";
        cl_device_type type = 0;
        clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
        clGetDeviceInfo(devices[i], CL_DEVICE_TYPE, sizeof type, &type, NULL);
        if (chosen < 0 && (type != CL_DEVICE_TYPE_CPU || i + 1 == count))
            chosen = i;
        printf("device %u: %s%s\n", i, name, chosen == i ? " (chosen)" : "");
    }
    if (chosen < 0 || chosen >= count)
        fail("there is no such OpenCL device");
    return devices[chosen];
}

static void open_device(struct product *product, cl_device_id device)
{
    cl_device_fp_config doubles = 0;
    clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
    if (!doubles)
        fail("this device has no double precision; choose another with -d");
    product->context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    product->queue = clCreateCommandQueue(product->context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(product->context, 1, &source, NULL, NULL);
    if (!product->queue || clBuildProgram(program, 1, &device, "", NULL, NULL))
        fail("the device cannot build the kernel");
    product->kernel = clCreateKernel(program, "dgemm", NULL);
    clReleaseProgram(program);
}

/* Random numbers, because zeros draw less power. Checks the diagonal of a first product. */
static void prepare(struct product *product, size_t size)
{
    product->size = size;
    product->bytes = size * size * sizeof(double);
    for (cl_uint i = 0; i < 3; i++) {
        product->matrices[i] = malloc(product->bytes);
        product->buffers[i] = clCreateBuffer(product->context, 0, product->bytes, NULL, NULL);
        if (!product->matrices[i] || !product->buffers[i])
            fail("the matrices do not fit in memory; name smaller sizes");
        for (size_t j = 0; j < size * size; j++)
            product->matrices[i][j] = drand48() - 0.5;
        clSetKernelArg(product->kernel, i, sizeof(cl_mem), &product->buffers[i]);
    }
    if (transfer(product) || multiply(product) || transfer(product))
        fail("the device cannot run the kernel");
    for (size_t i = 0; i < size; i++) {
        double expected = 0;
        for (size_t k = 0; k < size; k++)
            expected += product->matrices[0][i * size + k] * product->matrices[1][k * size + i];
        if (!(fabs(product->matrices[2][i * size + i] - expected) < 1e-9))
            fail("the device's product is wrong");
    }
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Without a meter, it gives the time alone. */
static struct kj_measurement measure(struct kj_meter *meter, struct kj_job job, const char *stem)
{
    static char last_warning[1024];
    struct kj_measurement result = {0};
    if (!meter) {
        double start_s = now_s();
        for (; now_s() - start_s < 0.3; result.calls++)
            if (job.run(job.context) || job.wait(job.context))
                fail("the device stopped working");
        result.time_s = (now_s() - start_s) / (double)result.calls;
        return result;
    }
    char name[64];
    snprintf(name, sizeof name, "%s %zu", stem, ((struct product *)job.context)->size);
    job.name = name;
    job.limit_s = 10;
    if (kj_measure(meter, &job, &result))
        fail(kj_last_error());
    if (result.warning && strcmp(result.warning, last_warning) != 0) {
        snprintf(last_warning, sizeof last_warning, "%s", result.warning);
        fprintf(stderr, "dgemm: %s\n", result.warning);
    }
    return result;
}

static void measure_size(struct kj_meter *meter, struct product *product, size_t size)
{
    prepare(product, size);
    double flops = 2 * pow((double)size, 3), bytes = 3 * (double)product->bytes;
    struct kj_measurement kernel =
        measure(meter, (struct kj_job){multiply, finish, product, .flops = flops}, "dgemm");
    struct kj_measurement copies =
        measure(meter, (struct kj_job){transfer, finish, product, .bytes = bytes}, "transfers");
    printf("%6zu %10.3g %9.4g", size, kernel.time_s, flops / 1e9 / kernel.time_s);
    if (meter) {
        printf(" %9.4g %6.1f %9.4g ± %2.0f %% %11.3g %11.4g %15.4g  ", kernel.energy_j,
               kernel.power_w, kernel.gflops_per_w,
               ceil(100 * (kernel.energy_high_j / kernel.energy_j - 1)), copies.time_s,
               copies.energy_j, flops / 1e9 / (kernel.energy_j + copies.energy_j));
        for (size_t i = 0; i < copies.sensor_count; i++)
            if (copies.sensors[i].counted)
                printf(" %s", copies.sensors[i].name);
        putchar('\n');
    } else {
        printf(" %9s %6s %16s %11.3g %11s %15s\n", "-", "-", "-", copies.time_s, "-", "-");
    }
    fflush(stdout);
    for (int i = 0; i < 3; i++) {
        clReleaseMemObject(product->buffers[i]);
        free(product->matrices[i]);
    }
}

static size_t read_size(const char *text)
{
    char *end;
    long size = strtol(text, &end, 10);
    if (*end || size < TILE || size > LARGEST || size % TILE)
        fail("each size must be a multiple of 16, up to 16384");
    return (size_t)size;
}

int main(int argc, char **argv)
{
    const char *sensors[MOST_SENSORS + 1] = {0};
    struct kj_meter_options options = {.sensors = sensors};
    long device = -1;
    for (int letter, count = 0; (letter = getopt(argc, argv, "d:o:r:s:")) != -1;) {
        if (letter == 'd')
            device = strtol(optarg, NULL, 10);
        else if (letter == 'o')
            options.recording = optarg;
        else if (letter == 'r')
            options.sysroot = optarg;
        else if (letter == 's' && count < MOST_SENSORS)
            sensors[count++] = optarg;
        else
            fail("usage: dgemm [-d DEVICE] [-s SENSOR]... [-o RECORDING] [-r SYSROOT] [SIZE...]");
    }
    for (int i = optind; i < argc; i++)
        read_size(argv[i]);
    struct product product;
    open_device(&product, choose_device(device));
    struct kj_meter *meter = kj_meter_open(&options);
    if (!meter && (*sensors || options.recording))
        fail(kj_last_error());
    if (!meter)
        printf("Only speed is measured, because %s.\n", kj_last_error());

    printf("\n%6s %10s %9s %9s %6s %16s %11s %11s %15s   %s\n", "size", "seconds", "GFLOP/s",
           "joules", "watts", "GFLOPS/W", "transfer s", "transfer J", "GFLOPS/W in all", "sensors");
    for (int i = optind; i < argc; i++)
        measure_size(meter, &product, read_size(argv[i]));
    for (size_t size = 128; optind == argc && size <= 2048; size *= 2)
        measure_size(meter, &product, size);
    clReleaseKernel(product.kernel);
    clReleaseCommandQueue(product.queue);
    clReleaseContext(product.context);
    if (kj_meter_close(meter))
        fail(kj_last_error());
    return 0;
}
