/* One launch that the program asks for, in a form that can be made again. */
#pragma once

#include "replay/cuda/api.h"

enum { KJ_MAX_ATTRIBUTES = 32 };

/* It points into the program's call, so it holds until that returns. */
struct kj_cuda_launch {
    const char *symbol;
    void *context, *function;
    uint32_t device;
    void **parameters, **extra;
    struct kj_launch_config config;
    struct kj_launch_attribute attributes[KJ_MAX_ATTRIBUTES];
};

void kj_launch_name_call(uint32_t id, const char *name);

/* False if the call launches no kernel. */
bool kj_launch_read(uint32_t id, const struct kj_cupti_call *call, struct kj_cuda_launch *launch);

int64_t kj_launch_size(const struct kj_cuda_launch *launch);
bool kj_launch_again(struct kj_cuda_launch *launch, void *stream);

/* Calls `visit` for each aligned word of the parameters, saying whether it is a parameter by
 * itself. `function` is the launch's own, as loaded in its context. */
void kj_launch_visit_words(const struct kj_cuda_launch *launch, void *function,
                           void (*visit)(void *context, uint64_t word, bool whole), void *context);
