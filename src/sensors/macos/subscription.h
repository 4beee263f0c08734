/* A chosen set of IOReport's channels, read as plain values. */
#pragma once

#include "sensors/macos/frameworks.h"

enum { KJ_CHANNEL_NAME_SIZE = 64, KJ_MOST_CHANNELS = 32, KJ_MOST_STATES = 64 };

struct kj_channel {
    char name[KJ_CHANNEL_NAME_SIZE], unit[16];
    int64_t value;    /* a running total; negative if the last sample lacked it */
    int64_t stamp_ns; /* when its driver last set it; 0 if it does not say */
};

/* How long the GPU has spent in each state, in no particular unit. */
struct kj_residency {
    int64_t asleep, awake[KJ_MOST_STATES];
    size_t count; /* of the waking states; 0 if the last sample lacked them */
};

struct kj_subscription {
    struct kj_apple apple;
    int64_t timer_hz;
    kj_cf wanted, granted, handle;
    struct kj_channel channels[KJ_MOST_CHANNELS];
    size_t count;
    struct kj_residency gpu;
    int64_t sampled_ns;
};

/* Subscribes to the GPU's states and to those channels of the energy model that are wanted. `apple`
 * must be loaded. Close it whatever the result. */
bool kj_subscription_open(struct kj_subscription *subscription, bool (*is_wanted)(const char *));
void kj_subscription_sample(struct kj_subscription *subscription);
void kj_subscription_close(struct kj_subscription *subscription);
