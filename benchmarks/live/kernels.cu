// Five kernels of different power, to check kerjoule's figures on an NVIDIA card.
//
// usage: kernels alone|shuffled|loop MICROSECONDS SECONDS
//
// `alone` needs no kerjoule: it runs each kernel by itself at half duty and prints its power from
// the board's energy counter. The other two mix the kernels, to be run under `kerjoule run`.
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <thread>

constexpr unsigned ELEMENTS = 1U << 26, THREADS = 256;

extern "C" __global__ void polynomial(float4 *data, int rounds)
{
    float4 x = data[blockIdx.x * THREADS + threadIdx.x];
    for (int i = 0; i < rounds * 16; i++)
        x = {fmaf(x.x, x.x, -1.9F), fmaf(x.y, x.y, -1.8F), fmaf(x.z, x.z, -1.7F),
             fmaf(x.w, x.w, -1.6F)};
    if (x.x + x.y + x.z + x.w == 99)
        *data = x;
}

extern "C" __global__ void sweep(float4 *data, int rounds)
{
    float sum = 0;
    for (unsigned i = 0; i < rounds; i++) {
        float4 x = data[((i * gridDim.x + blockIdx.x) * THREADS + threadIdx.x) % ELEMENTS];
        sum += x.x + x.y + x.z + x.w;
    }
    if (sum == -1)
        data->x = sum;
}

extern "C" __global__ void sines(float4 *data, int rounds)
{
    float x = data[threadIdx.x].x;
    for (int i = 0; i < rounds * 8; i++)
        x = __sinf(x * 7.3F + 1);
    if (x == 99)
        data->x = x;
}

extern "C" __global__ void shuffles(float4 *data, int rounds)
{
    unsigned x = __float_as_uint(data[threadIdx.x].y);
    for (int i = 0; i < rounds * 4; i++)
        x = __shfl_xor_sync(~0U, x, i & 31) * 2654435761U + threadIdx.x;
    if (x == 99 && rounds < 0)
        data->x = 0;
}

extern "C" __global__ void naps(float4 *, int rounds)
{
    for (long long until = clock64() + 400LL * rounds; clock64() < until;)
        __nanosleep(500);
}

__global__ void fill(float4 *data)
{
    unsigned i = blockIdx.x * THREADS + threadIdx.x;
    auto value = [&](unsigned salt) { return ((i + salt) * 2654435761U >> 8) / 16777216.0F; };
    data[i] = {value(1), value(77777), value(3333333), value(999999999)};
}

struct Kernel {
    const char *name;
    void (*code)(float4 *, int);
    int rounds;
};

static float4 *data;
static int blocks;

static double now_s()
{
    using namespace std::chrono;
    return duration<double>(steady_clock::now().time_since_epoch()).count();
}

static void pause_s(double seconds)
{
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

static double timed_s(const Kernel &kernel, int launches)
{
    static cudaEvent_t start, end;
    if (!start) {
        cudaEventCreate(&start);
        cudaEventCreate(&end);
    }
    cudaEventRecord(start);
    for (int i = 0; i < launches; i++)
        kernel.code<<<blocks, THREADS>>>(data, kernel.rounds);
    cudaEventRecord(end);
    float milliseconds;
    if (cudaEventSynchronize(end) || cudaEventElapsedTime(&milliseconds, start, end))
        exit(1);
    return milliseconds / 1e3;
}

struct Counter {
    double time_s, joules;
};

// Waits for the counter to move, so that the value and its time belong together.
static Counter next_count()
{
    static void *nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW), *card;
    if (!card) {
        ((int (*)())dlsym(nvml, "nvmlInit_v2"))();
        ((int (*)(unsigned, void **))dlsym(nvml, "nvmlDeviceGetHandleByIndex_v2"))(0, &card);
    }
    auto read =
        (int (*)(void *, unsigned long long *))dlsym(nvml, "nvmlDeviceGetTotalEnergyConsumption");
    unsigned long long first, millijoules;
    read(card, &first);
    while (read(card, &millijoules) == 0 && millijoules == first)
        continue;
    return {now_s(), millijoules / 1e3};
}

static void run_alone(const Kernel &kernel, double launch_s, double seconds)
{
    Counter rested = next_count();
    pause_s(0.35);
    Counter before = next_count();
    double idle_w = (before.joules - rested.joules) / (before.time_s - rested.time_s), busy_s = 0;
    while (now_s() < before.time_s + seconds) {
        busy_s += timed_s(kernel, std::max(1, int(0.023 / launch_s)));
        pause_s(0.023);
    }
    pause_s(0.15);
    Counter after = next_count();
    double extra_j = after.joules - before.joules - idle_w * (after.time_s - before.time_s);
    printf("%s,%.1f\n", kernel.name, idle_w + extra_j / busy_s);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    std::string mode = argv[1];
    double launch_s = atof(argv[2]) / 1e6, seconds = atof(argv[3]);
    cudaDeviceGetAttribute(&blocks, cudaDevAttrMultiProcessorCount, 0);
    blocks *= 8;
    cudaMalloc(&data, sizeof(float4) * ELEMENTS);
    fill<<<ELEMENTS / THREADS, THREADS>>>(data);
    Kernel kernels[] = {{"polynomial", polynomial, 100},
                        {"sweep", sweep, 100},
                        {"sines", sines, 100},
                        {"shuffles", shuffles, 100},
                        {"naps", naps, 100}};
    for (Kernel &kernel : kernels)
        for (int pass = 0; pass < 3; pass++)
            kernel.rounds = std::max(1, int(kernel.rounds * launch_s * 2 / timed_s(kernel, 2)));
    pause_s(0.5);
    if (mode == "alone") {
        puts("name,power_w");
        for (const Kernel &kernel : kernels)
            run_alone(kernel, launch_s, seconds);
        return 0;
    }
    std::mt19937 random(7);
    for (double end_s = now_s() + seconds; now_s() < end_s; cudaDeviceSynchronize()) {
        for (int i = 0; i < 500; i++) {
            const Kernel &kernel = kernels[mode == "loop" ? i % 5 : random() % 5];
            kernel.code<<<blocks, THREADS>>>(data, kernel.rounds);
        }
    }
    pause_s(0.3);
    return cudaGetLastError() != cudaSuccess;
}
