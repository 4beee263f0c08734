// Kernels that are hard to replay. Its output must be the same under `kerjoule bench --kernel .`.
// With an argument it first fills the GPU, so that saved memory goes to the host.
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda.h>

__device__ int tally, slots_used;
__managed__ int managed_tally;

__global__ void counts_in_variables(int *out)
{
    static int calls;
    *out = ++tally + ++calls * 100 + ++managed_tally * 10000;
}

// Faults if it runs on from its own output.
__global__ void appends(int *out)
{
    int slot = atomicAdd(&slots_used, 1);
    out[slot < 2 ? slot : 1LL << 40] += slot + 1;
}

// Hangs if it runs on from its own output.
__global__ void takes_a_lock(int *lock)
{
    while (atomicCAS(lock, 0, 1) != 0)
        continue;
}

__global__ void follows_a_pointer(int **where)
{
    **where += 7;
}

template <int> __global__ void adds_one(int *value)
{
    ++*value;
}

__global__ void cooperates(int *value)
{
    atomicAdd(value, 1);
    cooperative_groups::this_grid().sync();
}

__global__ void prints()
{
    printf("printed once\n");
}

enum { POOLED, MAPPED, MANAGED, PINNED, CAPTURED, PLACES };

static int *map_by_hand()
{
    const size_t size = 2 << 20;
    CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED};
    kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    cuMemCreate(&handle, size, &kind, 0);
    cuMemAddressReserve(&address, 4 * size, 0, 0, 0);
    cuMemMap(address, size, 0, handle, 0);
    cuMemSetAccess(address, size, &access, 1);
    return reinterpret_cast<int *>(address);
}

static void launch_in_a_graph(int *value)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    adds_one<CAPTURED><<<1, 1, 0, stream>>>(value);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph);
    cudaGraphLaunch(ready, stream);
}

static void fill_the_gpu()
{
    size_t free_bytes, total_bytes;
    void *filler;
    cudaMemGetInfo(&free_bytes, &total_bytes);
    cudaMalloc(&filler, free_bytes / 2 + (1 << 28));
}

int main(int argc, char **)
{
    int *plain, **pointer, *places[PLACES], results[8 + PLACES];
    cudaMalloc(&plain, 8 * sizeof(int));
    cudaMemset(plain, 0, 8 * sizeof(int));
    cudaMallocAsync(&places[POOLED], sizeof(int), 0);
    places[MAPPED] = map_by_hand();
    cudaMallocManaged(&places[MANAGED], sizeof(int));
    cudaMallocHost(&places[PINNED], sizeof(int));
    cudaMalloc(&places[CAPTURED], sizeof(int));
    for (int *place : places)
        cudaMemset(place, 0, sizeof(int));
    cudaMalloc(&pointer, sizeof *pointer);
    cudaMemcpy(pointer, &places[MAPPED], sizeof *pointer, cudaMemcpyHostToDevice);
    if (argc > 1)
        fill_the_gpu();

    for (int i = 0; i < 2; i++) {
        counts_in_variables<<<1, 1>>>(plain);
        appends<<<1, 1>>>(plain + 1);
    }
    takes_a_lock<<<1, 1>>>(plain + 3);
    follows_a_pointer<<<1, 1>>>(pointer);
    adds_one<POOLED><<<1, 1>>>(places[POOLED]);
    adds_one<MANAGED><<<1, 1>>>(places[MANAGED]);
    adds_one<PINNED><<<1, 1>>>(places[PINNED]);
    int *counter = plain + 4;
    void *parameters[] = {&counter};
    cudaLaunchCooperativeKernel(cooperates, 4, 32, parameters);
    launch_in_a_graph(places[CAPTURED]);
    prints<<<1, 1>>>();
    cudaDeviceSynchronize();

    cudaMemcpy(results, plain, 8 * sizeof(int), cudaMemcpyDefault);
    for (int i = 0; i < PLACES; i++)
        cudaMemcpy(results + 8 + i, places[i], sizeof(int), cudaMemcpyDefault);
    for (int result : results)
        printf("%d ", result);
    printf("%s\n", cudaGetErrorName(cudaGetLastError()));
}
