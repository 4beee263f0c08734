#include "replay/cuda/inventory.h"

#include "os/memory.h"
#include "replay/list.h"

#include <pthread.h>

struct kj_inventory kj_inventory;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t *shared_handles;
static size_t shared_handle_count;

/* The arguments that matter to us each start at a multiple of eight bytes. */
union argument {
    uint32_t flags;
    uint64_t value;
    const uint64_t *result;
};

/* The index of the first allocation that starts after the address. */
static size_t after(uint64_t address)
{
    size_t low = 0, high = kj_inventory.allocation_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (kj_inventory.allocations[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct kj_allocation *kj_allocation_at(uint64_t address)
{
    size_t next = after(address);
    struct kj_allocation *found = next ? &kj_inventory.allocations[next - 1] : NULL;
    return found && address - found->address < found->size ? found : NULL;
}

static void forget(uint64_t address, uint64_t size)
{
    size_t first = after(address - 1), end = after(address + size - 1);
    if (!address || first >= end)
        return;
    memmove(kj_inventory.allocations + first, kj_inventory.allocations + end,
            (kj_inventory.allocation_count - end) * sizeof(struct kj_allocation));
    kj_inventory.allocation_count -= end - first;
}

/* A destroyed context frees its memory without a call, so old entries may be in the way. */
static void add(struct kj_allocation allocation)
{
    if (!allocation.address || !allocation.size)
        return;
    const struct kj_allocation *stale = kj_allocation_at(allocation.address);
    if (stale)
        forget(stale->address, 1);
    forget(allocation.address, allocation.size);
    if (!KJ_MAKE_ROOM(kj_inventory.allocations, kj_inventory.allocation_count)) {
        kj_inventory.incomplete = true;
        return;
    }
    size_t place = after(allocation.address);
    memmove(kj_inventory.allocations + place + 1, kj_inventory.allocations + place,
            (kj_inventory.allocation_count++ - place) * sizeof allocation);
    kj_inventory.allocations[place] = allocation;
}

static uint64_t *find_shared(uint64_t handle)
{
    for (size_t i = 0; i < shared_handle_count; i++)
        if (shared_handles[i] == handle)
            return &shared_handles[i];
    return NULL;
}

static void share_handle(uint64_t handle)
{
    for (size_t i = 0; i < kj_inventory.allocation_count; i++)
        kj_inventory.allocations[i].shared |= kj_inventory.allocations[i].handle == handle;
    if (find_shared(handle))
        return;
    if (KJ_MAKE_ROOM(shared_handles, shared_handle_count))
        shared_handles[shared_handle_count++] = handle;
    else
        kj_inventory.incomplete = true;
}

/* An import does not state its size, so its first byte stands for it. */
static void share_address(uint64_t address)
{
    struct kj_allocation *allocation = kj_allocation_at(address);
    if (allocation)
        allocation->shared = true;
    else
        add((struct kj_allocation){address, 1, 0, true});
}

enum effect {
    NO_EFFECT,
    ALLOCATES,
    ALLOCATES_IN_STREAM,
    ALLOCATES_ROWS,
    REGISTERS,
    FREES,
    CREATES_HANDLE,
    MAPS,
    UNMAPS,
    EXPORTS_ADDRESS,
    IMPORTS_ADDRESS,
    EXPORTS_HANDLE,
    IMPORTS_HANDLE,
    BINDS_ADDRESS,
    BINDS_HANDLE,
    BEGINS_CAPTURE,
    ENDS_CAPTURE,
    MAKES_SURFACE,
    ENDS_SURFACE,
};

static const struct {
    const char *name;
    enum effect effect;
} calls[] = {
    {"cuMemAlloc", ALLOCATES},
    {"cuMemAllocManaged", ALLOCATES},
    {"cuMemAllocAsync", ALLOCATES_IN_STREAM},
    {"cuMemAllocFromPoolAsync", ALLOCATES_IN_STREAM},
    {"cuMemAllocHost", ALLOCATES},
    {"cuMemHostAlloc", ALLOCATES},
    {"cuMemAllocPitch", ALLOCATES_ROWS},
    {"cuMemHostRegister", REGISTERS},
    {"cuMemFree", FREES},
    {"cuMemFreeAsync", FREES},
    {"cuMemFreeHost", FREES},
    {"cuMemHostUnregister", FREES},
    {"cuIpcCloseMemHandle", FREES},
    {"cuMemCreate", CREATES_HANDLE},
    {"cuMemMap", MAPS},
    {"cuMemUnmap", UNMAPS},
    {"cuIpcGetMemHandle", EXPORTS_ADDRESS},
    {"cuMemPoolExportPointer", EXPORTS_ADDRESS},
    {"cuMemGetHandleForAddressRange", EXPORTS_ADDRESS},
    {"cuIpcOpenMemHandle", IMPORTS_ADDRESS},
    {"cuMemPoolImportPointer", IMPORTS_ADDRESS},
    {"cuExternalMemoryGetMappedBuffer", IMPORTS_ADDRESS},
    {"cuMemExportToShareableHandle", EXPORTS_HANDLE},
    {"cuMemImportFromShareableHandle", IMPORTS_HANDLE},
    {"cuMulticastCreate", IMPORTS_HANDLE},
    {"cuMulticastBindAddr", BINDS_ADDRESS},
    {"cuMulticastBindMem", BINDS_HANDLE},
    {"cuStreamBeginCapture", BEGINS_CAPTURE},
    {"cuStreamBeginCaptureToGraph", BEGINS_CAPTURE},
    {"cuStreamEndCapture", ENDS_CAPTURE},
    {"cuSurfObjectCreate", MAKES_SURFACE},
    {"cuSurfObjectDestroy", ENDS_SURFACE},
};

static uint8_t effects[KJ_CUPTI_CALL_IDS];

bool kj_call_is(const char *call, const char *name)
{
    size_t length = strlen(name);
    return strncmp(call, name, length) == 0 && (!call[length] || call[length] == '_');
}

void kj_inventory_name_call(uint32_t id, const char *name)
{
    for (size_t i = 0; i < KJ_COUNT(calls); i++)
        if (kj_call_is(name, calls[i].name))
            effects[id] = (uint8_t)calls[i].effect;
}

static void apply(enum effect effect, const union argument *of)
{
    uint64_t *reused;
    // clang-format off
    switch (effect) {
    case ALLOCATES_IN_STREAM:
    case ALLOCATES: add((struct kj_allocation){*of[0].result, of[1].value, 0, false}); break;
    case ALLOCATES_ROWS: add((struct kj_allocation){*of[0].result, *of[1].result * of[3].value, 0, false}); break;
    case REGISTERS: add((struct kj_allocation){of[0].value, of[1].value, 0, false}); break;
    case FREES: forget(of[0].value, 1); break;
    case CREATES_HANDLE: if ((reused = find_shared(*of[0].result))) *reused = shared_handles[--shared_handle_count]; break;
    case MAPS: add((struct kj_allocation){of[0].value, of[1].value, of[3].value, find_shared(of[3].value)}); break;
    case UNMAPS: forget(of[0].value, of[1].value); break;
    case EXPORTS_ADDRESS: share_address(of[1].value); break;
    case IMPORTS_ADDRESS: share_address(*of[0].result); break;
    case EXPORTS_HANDLE: share_handle(of[1].value); break;
    case IMPORTS_HANDLE: share_handle(*of[0].result); break;
    case BINDS_ADDRESS: share_address(of[2].value); break;
    case BINDS_HANDLE: share_handle(of[2].value); break;
    case BEGINS_CAPTURE: kj_inventory.captures++; break;
    case ENDS_CAPTURE: kj_inventory.captures -= kj_inventory.captures > 0; break;
    case MAKES_SURFACE: kj_inventory.surfaces++; break;
    case ENDS_SURFACE: kj_inventory.surfaces -= kj_inventory.surfaces > 0; break;
    case NO_EFFECT: break;
    }
    // clang-format on
}

/* Memory is forgotten before it is freed, as another thread may get its address at once. */
static bool is_due(enum effect effect, const struct kj_cupti_call *call)
{
    enum { CAPTURE_INVALIDATED = 901, DEVICE_REGISTERS = 4 };
    const union argument *of = call->arguments;
    /* A graph's memory exists only while the graph says so, and a device's registers are no memory.
     */
    if ((effect == ALLOCATES_IN_STREAM && kj_inventory.captures) ||
        (effect == REGISTERS && of[2].flags & DEVICE_REGISTERS))
        return false;
    if (effect == FREES || effect == UNMAPS)
        return call->site == KJ_CUPTI_ENTER;
    return effect != NO_EFFECT && call->site == KJ_CUPTI_EXIT &&
           (*call->result == 0 || (effect == ENDS_CAPTURE && *call->result == CAPTURE_INVALIDATED));
}

void kj_inventory_call(uint32_t id, const struct kj_cupti_call *call)
{
    if (!is_due(effects[id], call))
        return;
    pthread_mutex_lock(&lock);
    apply(effects[id], call->arguments);
    pthread_mutex_unlock(&lock);
}

void kj_inventory_context(void *context, bool exists)
{
    pthread_mutex_lock(&lock);
    for (size_t i = kj_inventory.context_count; i-- > 0;)
        if (kj_inventory.contexts[i] == context)
            kj_inventory.contexts[i] = kj_inventory.contexts[--kj_inventory.context_count];
    if (exists && KJ_MAKE_ROOM(kj_inventory.contexts, kj_inventory.context_count))
        kj_inventory.contexts[kj_inventory.context_count++] = context;
    else if (exists)
        kj_inventory.incomplete = true;
    pthread_mutex_unlock(&lock);
}
