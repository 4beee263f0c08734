#include "cuda/fake.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum type { FREE, HOST, DEVICE, MANAGED };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block {
    char *address;
    size_t size;
    enum type type;
} blocks[256];
static const struct block *const end = blocks + sizeof blocks / sizeof *blocks;

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    const char *size = getenv("FAKE_CUDA_BYTES");
    *free_bytes = *total_bytes = size ? strtoul(size, NULL, 10) : 1 << 30;
    for (const struct block *block = blocks; block < end; block++)
        *free_bytes -= block->type == DEVICE ? block->size : 0;
    return 0;
}

static uint64_t enter_block(void *address, size_t size, enum type type)
{
    pthread_mutex_lock(&lock);
    struct block *block = blocks;
    while (block->type != FREE)
        block++;
    *block = (struct block){address, size, type};
    pthread_mutex_unlock(&lock);
    return (uintptr_t)address;
}

void fake_register_memory(void *address, size_t size)
{
    enter_block(address, size, DEVICE);
}

static int allocate(const char *name, uint64_t *address, size_t size, enum type type)
{
    uint64_t call[] = {(uintptr_t)address, size, 0, 0};
    size_t free_bytes, total_bytes;
    fake_enter(name, call, NULL);
    cuMemGetInfo_v2(&free_bytes, &total_bytes);
    if (type == DEVICE && size > free_bytes)
        return fake_leave(name, call, NULL, 2);
    *address = enter_block(calloc(1, size), size, type);
    return fake_leave(name, call, NULL, 0);
}

static struct block *block_at(uint64_t address)
{
    for (struct block *block = blocks; block < end; block++)
        if (block->type != FREE && address - (uintptr_t)block->address < block->size)
            return block;
    return NULL;
}

static int release(const char *name, uint64_t address)
{
    fake_enter(name, &address, NULL);
    struct block *block = block_at(address);
    free(block->address);
    block->type = FREE;
    return fake_leave(name, &address, NULL, 0);
}

// clang-format off
int cuMemAlloc_v2(uint64_t *address, size_t size) { return allocate(__func__, address, size, DEVICE); }
int cuMemAllocAsync(uint64_t *address, size_t size) { return allocate("cuMemAllocAsync_ptsz", address, size, DEVICE); }
int cuMemAllocManaged(uint64_t *address, size_t size) { return allocate(__func__, address, size, MANAGED); }
int cuMemFree_v2(uint64_t address) { return release(__func__, address); }
int cuMemFreeHost(uint64_t address) { return release(__func__, address); }
// clang-format on

int cuMemHostAlloc(void **address, size_t size, unsigned flags)
{
    (void)flags;
    return allocate(__func__, (uint64_t *)address, size, HOST);
}

int cuMemMap(uint64_t *address, size_t size)
{
    *address = enter_block(calloc(1, size), size, DEVICE);
    uint64_t call[] = {*address, size, 0, 42, 0};
    fake_enter(__func__, call, NULL);
    return fake_leave(__func__, call, NULL, 0);
}

void fake_export(uint64_t address)
{
    uint64_t call[] = {0, address};
    fake_enter("cuIpcGetMemHandle", call, NULL);
    fake_leave("cuIpcGetMemHandle", call, NULL, 0);
}

int cuMemcpyAsync(void *to, const void *from, size_t size, void *stream)
{
    memcpy(to, from, size);
    fake_run((struct fake_activity){.kind = 1, .direction = 1, .bytes = size}, stream, 1000, 0);
    return 0;
}

int cuMemGetAddressRange_v2(uint64_t *base, size_t *size, uint64_t address)
{
    const struct block *block = block_at(address);
    if (!block)
        return 500;
    *base = (uintptr_t)block->address;
    *size = block->size;
    return 0;
}

int cuPointerGetAttributes(unsigned count, const int *which, unsigned **answers, uint64_t address)
{
    enum { MEMORY_TYPE = 2, IS_MANAGED = 8, ACCESS_FLAGS = 16 };
    const struct block *block = block_at(address);
    for (unsigned i = 0; block && i < count; i++)
        *answers[i] = which[i] == MEMORY_TYPE    ? 1 + (block->type != HOST)
                      : which[i] == IS_MANAGED   ? block->type == MANAGED
                      : which[i] == ACCESS_FLAGS ? 3
                                                 : 0;
    return 0;
}
