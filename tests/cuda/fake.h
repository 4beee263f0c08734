/* A pretend CUDA driver. Device memory is the host's, and kernels are C functions. Its layouts and
 * numbers are written out from NVIDIA's headers, apart from the product's own declarations.
 *
 *   CUDA_VISIBLE_DEVICES   the first card seen, 0 or 1; "MIG" is an instance of card 1
 *   FAKE_CUDA_BYTES        the size of the device's memory */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FAKE_UNITS = 16, FAKE_ILLEGAL_ADDRESS = 700 };

/* A kernel that draws power runs before its launch returns. Others only take up device time. */
struct fake_kernel {
    const char *name;
    bool (*run)(void **parameters, unsigned blocks); /* may be NULL; false is a fault */
    int64_t duration_ns;
    double watts;
    unsigned parameter_count; /* of eight bytes each */
    bool prints;
};

struct fake_config {
    unsigned grid[3], block[3], shared_bytes;
    void *stream, *attributes;
    unsigned attribute_count;
};

/* What has run, for the fake CUPTI. */
struct fake_activity {
    uint32_t kind, direction, device, stream, correlation, blocks, threads;
    uint64_t bytes;
    int64_t start_ns, end_ns;
    const char *name;
};

extern struct fake_tracer {
    void (*call)(int site, const char *name, const void *arguments, const int *result,
                 const char *symbol);
    void (*resource)(uint32_t id, const void *details);
    void (*activity)(const struct fake_activity *activity);
} fake_tracer;

extern _Thread_local uint32_t fake_correlation;
extern _Thread_local uint32_t fake_device;
extern int64_t fake_variable; /* the one module's global, named "tally" */

int64_t fake_now_ns(void);
void fake_enter(const char *name, const void *arguments, const char *symbol);
int fake_leave(const char *name, const void *arguments, const char *symbol, int result);
void fake_run(struct fake_activity activity, void *stream, int64_t duration_ns, double watts);
uint32_t fake_stream_id(void *stream);
void fake_register_memory(void *address, size_t size);

/* Shows a tracer the machine code of these kernels, up to one without a name. */
void fake_load_module(const struct fake_kernel *kernels);
void fake_use_device(uint32_t device);
/* One call that runs these kernels in turn. */
void fake_launch_graph(const struct fake_kernel *kernel, int nodes);
void fake_transfer(uint32_t kind, uint32_t direction, uint64_t bytes);
void fake_capture(bool begins);
void fake_export(uint64_t address);

int cuInit(unsigned flags);
int cuCtxSynchronize(void);
int cuLaunchKernel(const struct fake_kernel *kernel, unsigned blocks, unsigned threads,
                   void **parameters);
int cuMemAlloc_v2(uint64_t *address, size_t size);
int cuMemAllocAsync(uint64_t *address, size_t size);
int cuMemAllocManaged(uint64_t *address, size_t size);
int cuMemHostAlloc(void **address, size_t size, unsigned flags);
int cuMemMap(uint64_t *address, size_t size);
