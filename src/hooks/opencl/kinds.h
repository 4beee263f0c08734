/* Gives each kernel or transfer, at each size and on each device, its id in the stream. */
#pragma once

#include "hooks/opencl/devices.h"

/* What a command does: it runs `kernel`, or else is known by `label`, a constant. */
struct kj_cl_work {
    cl_kernel kernel;
    const char *label;
    enum kj_activity activity;
    int64_t size;
    bool is_command_buffer;
};

/* One thread's recent answers. Start it zeroed. */
struct kj_cl_kind_cache {
    struct kj_cl_cached_kind {
        const void *what;
        const struct kj_cl_device *device;
        int64_t size;
        uint32_t generation, id;
    } entries[128];
};

/* 0 if memory ran out. */
uint32_t kj_cl_kind(const struct kj_cl *cl, struct kj_cl_kind_cache *cache,
                    struct kj_cl_device *device, const struct kj_cl_work *work);

/* The size under which launches of this kernel are recorded. */
int64_t kj_cl_recorded_size(struct kj_cl_device *device, const char *symbol, int64_t size);

/* Release with free. NULL if memory ran out. */
char *kj_cl_kernel_name(const struct kj_cl *cl, cl_kernel kernel);

/* These need the stream's lock. Ids from before a new stream mean nothing in it. */
void kj_cl_forget_kinds(void);
bool kj_cl_kind_is_known(uint32_t id);
