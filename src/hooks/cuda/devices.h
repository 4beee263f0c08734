/* The GPUs that this process uses, by their CUDA ordinals. */
#pragma once

#include <stdint.h>

/* The id in the recording, or 0 past the limit. Needs the lock. `opened_ns` may be 0. */
uint32_t kj_cuda_device_id(uint32_t ordinal, int64_t opened_ns);

/* Asks the driver what each new device is, which cannot be done inside CUPTI's callbacks. */
void kj_cuda_describe_devices(void);
