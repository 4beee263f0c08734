// usage: cuda_launches LAUNCHES [ranges]
// Launches empty kernels, and prints the loop's seconds and the peak memory in KiB.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>

__global__ void empty()
{
}

static void launch(long count)
{
    for (long i = 0; i < count; i++)
        empty<<<1, 1>>>();
    cudaDeviceSynchronize();
}

int main(int argc, char **argv)
{
    if (argc > 2)
        nvtxRangePushA("all");
    launch(2000);
    auto start = std::chrono::steady_clock::now();
    launch(argc > 1 ? atol(argv[1]) : 0);
    std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    if (argc > 2)
        nvtxRangePop();
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %ld\n", took.count(), usage.ru_maxrss);
    return cudaGetLastError();
}
