#include "replay/cuda/storage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* The number after the key, at the start of a line; UINT64_MAX if there is none. */
static uint64_t number_in(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    uint64_t number = UINT64_MAX;
    for (char line[128], *end; file && number == UINT64_MAX && fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        uint64_t value = strtoull(line + strlen(key), &end, 10);
        if (end != line + strlen(key))
            number = value;
    }
    if (file)
        fclose(file);
    return number;
}

/* Linux grants more than it has and then kills the program, so we must ask beforehand. */
static bool host_has_room(uint64_t size)
{
    uint64_t wanted = size + size / 4;
    uint64_t limit = number_in("/sys/fs/cgroup/memory.max", "");
    uint64_t used = number_in("/sys/fs/cgroup/memory.stat", "anon ");
    return wanted / 1024 <= number_in("/proc/meminfo", "MemAvailable:") &&
           (used == UINT64_MAX || used + wanted <= limit);
}

bool kj_storage_on_host(struct kj_storage *storage, uint64_t size)
{
    enum { MAPPED_FOR_DEVICE = 2 };
    void *address = NULL;
    if (size &&
        (!host_has_room(size) || kj_cu.MemHostAlloc(&address, size, MAPPED_FOR_DEVICE) != 0))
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
        kj_cu.MemFreeHost((void *)storage->address);
    else if (storage->address)
        kj_cu.MemFree_v2(storage->address);
    *storage = (struct kj_storage){0};
}
