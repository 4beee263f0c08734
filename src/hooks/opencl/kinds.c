#include "hooks/opencl/kinds.h"

#include "hooks/hash.h"
#include "hooks/opencl/session.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

/* A symbol's first sizes are exact and later ones are rounded. A full table starts afresh, which
 * only makes kinds be described again under new ids. */
enum { SLOTS = 16384, EXACT_SIZES = 32, ROUNDED_BITS = 3 };

/* Keys are 64-bit hashes: of a kind, giving its id, or of a symbol, giving its count of sizes. */
static struct slot {
    uint64_t key;
    uint32_t value;
} slots[SLOTS];
static size_t used;
static uint32_t last_id, last_forgotten_id;

/* Changes when cached answers may be wrong, as when a kernel's handle may go to another. */
static atomic_uint generation;

static struct slot *find(uint64_t key)
{
    size_t i = key % SLOTS;
    while (slots[i].value && slots[i].key != key)
        i = (i + 1) % SLOTS;
    slots[i].key = key;
    return &slots[i];
}

static void clear(void)
{
    if (used)
        memset(slots, 0, sizeof slots);
    used = 0;
}

static int64_t rounded(int64_t size)
{
    int shift = 0;
    while (size >> shift >= 1 << ROUNDED_BITS && shift < 56)
        shift++;
    return shift ? ((size >> (shift - 1)) + 1) >> 1 << shift : size;
}

static uint64_t symbol_key(const struct kj_kind_record *kind)
{
    return kj_hash_number(kj_hash_text(kind->symbol), kind->device << 1 | kind->activity);
}

/* The kind's slot, which is empty if it is new. Rounds its size if need be. */
static struct slot *place(struct kj_kind_record *kind)
{
    if (used > SLOTS * 3 / 4)
        clear();
    uint64_t symbol = symbol_key(kind);
    if (!find(kj_hash_number(symbol, (uint64_t)kind->size))->value &&
        find(symbol)->value >= EXACT_SIZES)
        kind->size = rounded(kind->size);
    return find(kj_hash_number(symbol, (uint64_t)kind->size));
}

char *kj_cl_kernel_name(const struct kj_cl *cl, cl_kernel kernel)
{
    size_t size = 0;
    cl->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *name = size > 1 ? calloc(size + 1, 1) : strdup("unnamed kernel");
    if (name && size > 1)
        cl->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    return name;
}

static uint32_t look_up(const struct kj_cl *cl, struct kj_cl_device *device,
                        const struct kj_cl_work *work)
{
    char *name = work->kernel ? kj_cl_kernel_name(cl, work->kernel) : NULL;
    const char *symbol = work->kernel ? name : work->label;
    if (!symbol)
        return 0;
    struct kj_kind_record kind = {0, device->info.id, work->activity, work->size, symbol};
    struct kj_writer *writer = kj_cl_lock_stream();
    struct slot *slot = place(&kind);
    if (!slot->value) {
        slot->value = kind.id = ++last_id;
        used += 1 + (find(symbol_key(&kind))->value++ == 0);
        kj_cl_describe_device(writer, device);
        kj_write(writer, KJ_RECORD_KIND, &kind);
    }
    uint32_t id = slot->value;
    kj_cl_unlock_stream();
    free(name);
    return id;
}

int64_t kj_cl_recorded_size(struct kj_cl_device *device, const char *symbol, int64_t size)
{
    struct kj_kind_record kind = {0, device->info.id, KJ_KERNEL, size, symbol};
    kj_cl_lock_stream();
    place(&kind);
    kj_cl_unlock_stream();
    return kind.size;
}

uint32_t kj_cl_kind(const struct kj_cl *cl, struct kj_cl_kind_cache *cache,
                    struct kj_cl_device *device, const struct kj_cl_work *work)
{
    const void *what = work->kernel ? (const void *)work->kernel : work->label;
    uint64_t hash = kj_hash_number((uintptr_t)what + (uintptr_t)device, (uint64_t)work->size);
    struct kj_cl_cached_kind *entry = &cache->entries[hash % KJ_COUNT(cache->entries)];
    uint32_t now = generation;
    if (entry->what != what || entry->device != device || entry->size != work->size ||
        entry->generation != now || !entry->id)
        *entry =
            (struct kj_cl_cached_kind){what, device, work->size, now, look_up(cl, device, work)};
    return entry->id;
}

cl_int kj_clReleaseKernel(const struct kj_cl *cl, cl_kernel kernel)
{
    generation++;
    return cl->clReleaseKernel(kernel);
}

void kj_cl_forget_kinds(void)
{
    clear();
    last_forgotten_id = last_id;
    generation++;
}

bool kj_cl_kind_is_known(uint32_t id)
{
    return id > last_forgotten_id;
}
