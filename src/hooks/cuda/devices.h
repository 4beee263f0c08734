/* The GPUs that this process uses, by their CUDA ordinals. */
#pragma once

#include "record/records.h"

/* The id in the recording, or 0 past the limit. Needs the lock. `opened_ns` may be 0. */
uint32_t kj_cuda_device_id(uint32_t ordinal, int64_t opened_ns);

/* These ask the driver what a new device is, which cannot be done while it creates a context. */
bool kj_cuda_describe_device(uint32_t ordinal, struct kj_device_info *info);
void kj_cuda_describe_devices(void);
