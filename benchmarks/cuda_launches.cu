// For each line of input, launches that many empty kernels and prints the seconds for each and the
// peak memory in KiB. With an argument, it does so inside an NVTX range.
#include <chrono>
#include <cstdio>
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>

__global__ void empty()
{
}

int main(int argc, char **)
{
    if (argc > 1)
        nvtxRangePushA("all");
    for (long count; scanf("%ld", &count) == 1; fflush(stdout)) {
        auto start = std::chrono::steady_clock::now();
        for (long i = 0; i < count; i++)
            empty<<<1, 1>>>();
        cudaDeviceSynchronize();
        std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
        rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("%g %ld\n", took.count() / count, usage.ru_maxrss);
    }
    if (argc > 1)
        nvtxRangePop();
    return cudaGetLastError();
}
