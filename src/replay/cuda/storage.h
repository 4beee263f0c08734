/* Memory of our own that kernels can reach: on the device while it has room, else on the host. */
#pragma once

#include "replay/cuda/api.h"

struct kj_storage {
    uint64_t address, size;
    bool on_host;
};

/* How much of the device can be taken without starving the program's own launch. */
uint64_t kj_spare_device_bytes(void);

bool kj_storage_on_device(struct kj_storage *storage, uint64_t size);
bool kj_storage_on_host(struct kj_storage *storage, uint64_t size);
bool kj_storage_anywhere(struct kj_storage *storage, uint64_t size);
void kj_storage_free(struct kj_storage *storage);
