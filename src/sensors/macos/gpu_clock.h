/* An Apple GPU's clock and load, from the time that it spends in each state. */
#pragma once

#include "sensors/backend.h"
#include "sensors/macos/subscription.h"

struct kj_gpu_clock {
    uint32_t clock_id, load_id;
    uint32_t hz[KJ_MOST_STATES]; /* of each waking state; 0 if unknown */
    struct kj_residency before;
    int64_t before_ns;
};

void kj_gpu_clock_add(struct kj_sensors *sensors, struct kj_gpu_clock *clock,
                      const struct kj_apple *apple, const struct kj_sensor_info *gpu);

/* Passes on the newest sample, and returns how long the GPU was awake since the one before. */
int64_t kj_gpu_clock_read(struct kj_sensors *sensors, struct kj_gpu_clock *clock,
                          const struct kj_subscription *subscription);
