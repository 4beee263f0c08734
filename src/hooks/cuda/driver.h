/* The parts of the CUDA driver that tracing uses. */
#pragma once

#include "hooks/cuda/cupti.h"

enum { KJ_CUDA_MULTIPROCESSORS = 16, KJ_CUDA_INTEGRATED = 18 };

/* Each is named as in the driver, less the prefix, and returns 0 on success. */
#define KJ_DRIVER_FUNCTIONS(F)                                                                     \
    F(DriverGetVersion, (int *))                                                                   \
    F(DeviceGetCount, (int *))                                                                     \
    F(DeviceGetName, (char *, int, int))                                                           \
    F(DeviceGetAttribute, (int *, int, int))                                                       \
    F(DeviceGetPCIBusId, (char *, int, int))                                                       \
    F(DeviceGetUuid, (uint8_t *, int))                                                             \
    F(DeviceGetUuid_v2, (uint8_t *, int))

extern struct kj_driver {
    KJ_DRIVER_FUNCTIONS(KJ_FUNCTION_FIELD)
    void *library;
} kj_driver;

bool kj_driver_load(struct kj_error *error);

/* 0 if the driver does not say. */
uint32_t kj_driver_attribute(int which, int device);

/* The size of a launch. */
int64_t kj_cuda_threads(const uint32_t grid[3], const uint32_t block[3]);
