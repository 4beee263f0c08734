#include "replay/cuda/storage.h"

#include "os/available.h"

uint64_t kj_spare_device_bytes(void)
{
    size_t free_bytes, total_bytes;
    if (kj_cu.MemGetInfo_v2(&free_bytes, &total_bytes) != 0)
        return 0;
    return free_bytes > total_bytes / 32 ? free_bytes - total_bytes / 32 : 0;
}

bool kj_storage_on_device(struct kj_storage *storage, uint64_t size)
{
    uint64_t address = 0;
    if (size && kj_cu.MemAlloc_v2(&address, size) != 0)
        return false;
    *storage = (struct kj_storage){address, size, false};
    return true;
}

bool kj_storage_on_host(struct kj_storage *storage, uint64_t size)
{
    enum { MAPPED_FOR_DEVICE = 2 };
    void *address = NULL;
    if (size &&
        (!kj_host_has_room(size) || kj_cu.MemHostAlloc(&address, size, MAPPED_FOR_DEVICE) != 0))
        return false;
    *storage = (struct kj_storage){(uintptr_t)address, size, true};
    return true;
}

bool kj_storage_anywhere(struct kj_storage *storage, uint64_t size)
{
    return kj_storage_on_device(storage, size) || kj_storage_on_host(storage, size);
}

void kj_storage_free(struct kj_storage *storage)
{
    if (storage->address && storage->on_host)
        kj_cu.MemFreeHost((void *)(uintptr_t)storage->address);
    else if (storage->address)
        kj_cu.MemFree_v2(storage->address);
    *storage = (struct kj_storage){0};
}
