#include "cuda/kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 20001 };
enum { PLAIN, POOLED, MAPPED, MANAGED, PINNED, EXPORTED, BUFFERS };

static uint64_t *buffers[BUFFERS], ordinary_memory;

static uint64_t *argument(void **parameters)
{
    return *(uint64_t **)parameters[0];
}

static bool scale(void **parameters, unsigned blocks)
{
    uint64_t *words = argument(parameters);
    words[0] = words[0] * 3 + blocks;
    words[WORDS - 1]++;
    return true;
}

/* Reaches memory that no parameter points to. */
static bool scatter(void **parameters, unsigned blocks)
{
    (void)parameters;
    fake_variable += blocks;
    for (int i = PLAIN; i <= MAPPED; i++)
        buffers[i][WORDS - 2] += (uint64_t)fake_variable;
    return true;
}

/* Like a queue with an atomic counter, it faults once it has run too often. */
static bool append(void **parameters, unsigned blocks)
{
    uint64_t *words = argument(parameters);
    words[2 + words[1] % 8] = blocks;
    return ++words[1] <= 3;
}

static bool wander(void **parameters, unsigned blocks)
{
    static unsigned runs;
    argument(parameters)[runs++ % 2 * (WORDS - 1)] += blocks;
    return true;
}

static bool print(void **parameters, unsigned blocks)
{
    return parameters && printf("printed by %u\n", blocks) > 0;
}

static const struct fake_kernel kernels[] = {
    {"_Z5shortPf", NULL, 1000, 0, 1, false},
    {"slow", NULL, 20000000, 0, 1, false},
    {"hot", NULL, 1000000, 200, 1, false},
    {"_Z4coolIfEvPT_", NULL, 1000000, 60, 1, false},
    {"scale", scale, 1000000, 150, 1, false},
    {"scale_managed", scale, 1000000, 150, 1, false},
    {"scale_pinned", scale, 1000000, 150, 1, false},
    {"scale_exported", scale, 1000000, 150, 1, false},
    {"read_ordinary", NULL, 1000000, 150, 1, false},
    {"scatter", scatter, 1000000, 150, 1, false},
    {"append", append, 1000000, 150, 1, false},
    {"wander", wander, 1000000, 150, 1, false},
    {"print", print, 1000000, 150, 1, true},
    {"ncclDevKernel_AllReduce", NULL, 1000000, 150, 1, false},
    {0},
};

void set_up_kernels(void)
{
    uint64_t addresses[BUFFERS];
    size_t size = WORDS * sizeof(uint64_t);
    fake_load_module(kernels);
    cuMemAlloc_v2(&addresses[PLAIN], size);
    cuMemAllocAsync(&addresses[POOLED], size);
    cuMemMap(&addresses[MAPPED], size);
    cuMemAllocManaged(&addresses[MANAGED], size);
    cuMemHostAlloc((void **)&addresses[PINNED], size, 0);
    cuMemAlloc_v2(&addresses[EXPORTED], size);
    fake_export(addresses[EXPORTED]);
    memcpy(buffers, addresses, sizeof buffers);
}

const struct fake_kernel *kernel_named(const char *name)
{
    for (const struct fake_kernel *kernel = kernels; kernel->name; kernel++)
        if (strstr(kernel->name, name))
            return kernel;
    abort();
}

int launch_kernel(const char *name, unsigned blocks)
{
    uint64_t *buffer = strstr(name, "managed")    ? buffers[MANAGED]
                       : strstr(name, "pinned")   ? buffers[PINNED]
                       : strstr(name, "exported") ? buffers[EXPORTED]
                       : strstr(name, "ordinary") ? &ordinary_memory
                                                  : buffers[PLAIN];
    return cuLaunchKernel(kernel_named(name), blocks, 32, (void *[]){&buffer});
}

uint64_t memory_checksum(void)
{
    uint64_t sum = (uint64_t)fake_variable;
    for (int i = 0; i < BUFFERS; i++)
        for (int j = 0; j < WORDS; j++)
            sum = sum * 31 + buffers[i][j];
    return sum;
}
