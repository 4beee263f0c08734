/* One OpenCL device with the two kernels of the calibration load. */
#pragma once

#include "os/error.h"

#include <stdint.h>

/* The names are those that the report shows. */
enum kj_load_kernel { KJ_BURN, KJ_NAP, KJ_LOAD_KERNELS };
#define KJ_BURN_NAME "burn"

struct kj_load_device;

/* `wanted` is a device's number, from 0, or a part of its name. For NULL, the first that is no CPU
 * is taken if there is one. */
struct kj_load_device *kj_load_device_open(const char *wanted, struct kj_error *error);
void kj_load_device_close(struct kj_load_device *device);
bool kj_load_device_is_cpu(const struct kj_load_device *device);

/* A failure shows at the next kj_load_device_finish. */
void kj_load_device_launch(struct kj_load_device *device, enum kj_load_kernel kernel,
                           uint32_t rounds);
bool kj_load_device_finish(struct kj_load_device *device, struct kj_error *error);
