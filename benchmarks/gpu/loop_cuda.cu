#include "loop.h"

#define KERNEL(name) __global__ void name(const float *in, float *out)
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define COUNT (gridDim.x * blockDim.x)
#include "loop_kernels.h"

static float *in, *out[KERNELS];

static void launch(int kernel)
{
    static const decltype(&stream) kernels[] = {arithmetic, stream, chase};
    kernels[kernel]<<<BLOCKS, THREADS>>>(in, out[kernel]);
}

int main(int argc, char **argv)
{
    float *values = random_floats();
    for (float **buffer : {&in, &out[0], &out[1], &out[2]}) {
        cudaMalloc(buffer, BYTES);
        cudaMemcpy(*buffer, values, BYTES, cudaMemcpyHostToDevice);
    }
    run_rounds(argc, argv, launch);
    for (float *buffer : out) {
        cudaMemcpy(values, buffer, BYTES, cudaMemcpyDeviceToHost);
        print_checksum(values);
    }
    return cudaGetLastError();
}
