/* The memory that a kernel can change. Pointers hide anywhere, so that is all of its device's. */
#pragma once

#include "replay/cuda/launch.h"

struct kj_block {
    uint64_t address, size;
};

struct kj_blocks {
    struct kj_block *items;
    size_t count;
};

struct kj_reach {
    struct kj_blocks saved; /* those that its parameters point into come first */
    /* Host threads may be using these, so they are never put back. A kernel is only replayed if
     * they stay as they are. */
    struct kj_blocks watched;
};

/* Returns NULL, or why the kernel cannot be replayed. Free the reach either way. */
const char *kj_reach_find(const struct kj_cuda_launch *launch, struct kj_reach *reach);
void kj_reach_free(struct kj_reach *reach);

uint64_t kj_reach_watched_checksum(const struct kj_reach *reach);
