/* The parts of the CUDA driver and of CUPTI that only replaying needs. */
#pragma once

#include "hooks/cuda/driver.h"

struct kj_launch_attribute {
    uint32_t id;
    _Alignas(8) char value[64];
};

struct kj_launch_config {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    struct kj_launch_attribute *attributes;
    unsigned attribute_count;
};

struct kj_device_resource {
    char unused[96];
    _Alignas(8) unsigned multiprocessors;
    char rest[44];
};

enum { KJ_STREAM_NON_BLOCKING = 1 };

#define KJ_REPLAY_FUNCTIONS(F)                                                                     \
    F(CtxSetCurrent, (void *))                                                                     \
    F(CtxSynchronize, (void))                                                                      \
    F(StreamCreate, (void **, unsigned))                                                           \
    F(StreamSynchronize, (void *))                                                                 \
    F(StreamDestroy_v2, (void *))                                                                  \
    F(MemGetInfo_v2, (size_t *, size_t *))                                                         \
    F(MemAlloc_v2, (uint64_t *, size_t))                                                           \
    F(MemFree_v2, (uint64_t))                                                                      \
    F(MemHostAlloc, (void **, size_t, unsigned))                                                   \
    F(MemFreeHost, (void *))                                                                       \
    F(MemcpyAsync, (uint64_t, uint64_t, size_t, void *))                                           \
    F(MemGetAddressRange_v2, (uint64_t *, size_t *, uint64_t))                                     \
    F(PointerGetAttributes, (unsigned, const int *, void **, uint64_t))                            \
    F(ModuleLoadData, (void **, const void *))                                                     \
    F(ModuleUnload, (void *))                                                                      \
    F(ModuleGetFunction, (void **, void *, const char *))                                          \
    F(ModuleGetGlobal_v2, (uint64_t *, size_t *, void *, const char *))                            \
    F(KernelGetFunction, (void **, void *))                                                        \
    F(FuncGetModule, (void **, void *))                                                            \
    F(FuncGetParamInfo, (void *, size_t, size_t *, size_t *))                                      \
    F(LaunchKernelEx, (const struct kj_launch_config *, void *, void **, void **))                 \
    F(DeviceGetDevResource, (int, struct kj_device_resource *, int))                               \
    F(DevSmResourceSplitByCount,                                                                   \
      (struct kj_device_resource *, unsigned *, const struct kj_device_resource *,                 \
       struct kj_device_resource *, unsigned, unsigned))                                           \
    F(DevResourceGenerateDesc, (void **, struct kj_device_resource *, unsigned))                   \
    F(GreenCtxCreate, (void **, void *, int, unsigned))                                            \
    F(GreenCtxDestroy, (void *))                                                                   \
    F(CtxFromGreenCtx, (void **, void *))

extern struct kj_cu {
    KJ_REPLAY_FUNCTIONS(KJ_FUNCTION_FIELD)
} kj_cu;

/* False for a driver older than CUDA 12.4. */
bool kj_cu_load(void);
