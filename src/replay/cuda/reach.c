#include "replay/cuda/reach.h"

#include "hooks/hash.h"
#include "os/memory.h"
#include "replay/cuda/inventory.h"
#include "replay/cuda/modules.h"
#include "replay/list.h"

#include <sys/mman.h>
#include <unistd.h>

static const char communicates[] = "it communicates with another GPU or process";
static const char out_of_memory[] = "the host is out of memory";

struct search {
    const struct kj_cuda_launch *launch;
    struct kj_reach *reach;
    void *module;
    bool *pointed_at; /* per allocation of the inventory */
    bool reads_any_host_memory;
    const char *refusal;
};

enum place { NOWHERE, ON_DEVICE, READ_ONLY, MANAGED, ON_HOST, ELSEWHERE };

static enum place place_of(const struct kj_cuda_launch *launch, uint64_t address)
{
    enum { HOST_MEMORY = 1, READ_WRITE = 3 };
    static const int context_type_managed_device_access[] = {1, 2, 8, 9, 16};
    void *context = NULL;
    unsigned type = 0, managed = 0, device = 0, access = 0;
    void *answers[] = {&context, &type, &managed, &device, &access};
    if (kj_cu.PointerGetAttributes(KJ_COUNT(answers), context_type_managed_device_access, answers,
                                   address) != 0 ||
        !type)
        return NOWHERE;
    if (managed)
        return MANAGED;
    if (type == HOST_MEMORY)
        return ON_HOST;
    if (device != launch->device || (context && context != launch->context))
        return ELSEWHERE;
    return access == READ_WRITE ? ON_DEVICE : READ_ONLY;
}

static void add(struct search *search, struct kj_blocks *blocks, uint64_t address, uint64_t size)
{
    if (KJ_MAKE_ROOM(blocks->items, blocks->count))
        blocks->items[blocks->count++] = (struct kj_block){address, size};
    else
        search->refusal = out_of_memory;
}

static bool is_host_address(uint64_t address)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    unsigned char resident;
    return address > UINT32_MAX &&
           mincore((void *)(uintptr_t)(address / page * page), 1, &resident) == 0;
}

/* Such as a variable of another module, or memory that was imported. */
static void follow_unlisted(struct search *search, uint64_t word)
{
    uint64_t base;
    size_t size;
    if (kj_cu.MemGetAddressRange_v2(&base, &size, word) != 0)
        search->refusal = "it uses memory whose extent the driver does not tell";
    else if (kj_allocation_at(base) && kj_allocation_at(base)->shared)
        search->refusal = communicates;
    else
        add(search, &search->reach->saved, base, size);
}

/* A structure's padding may hold any old address, so only a whole parameter shows that the kernel
 * uses ordinary host memory. */
static void follow(void *context, uint64_t word, bool whole)
{
    struct search *search = context;
    enum place place = place_of(search->launch, word);
    const struct kj_allocation *allocation = kj_allocation_at(word);
    if (place == NOWHERE) {
        if (whole && search->reads_any_host_memory && is_host_address(word))
            search->refusal = "it is given ordinary host memory, whose extent cannot be seen";
    } else if (place == ELSEWHERE || (allocation && allocation->shared)) {
        search->refusal = communicates;
    } else if (allocation) {
        search->pointed_at[allocation - kj_inventory.allocations] = true;
    } else if (place == ON_DEVICE || place == MANAGED) {
        follow_unlisted(search, word);
    }
}

static bool save_variable(void *context, const char *name)
{
    struct search *search = context;
    uint64_t address;
    size_t size;
    if (kj_cu.ModuleGetGlobal_v2(&address, &size, search->module, name) != 0)
        return false;
    add(search, &search->reach->saved, address, size);
    return true;
}

static void add_allocations(struct search *search, bool pointed_at)
{
    for (size_t i = 0; i < kj_inventory.allocation_count; i++) {
        const struct kj_allocation *allocation = &kj_inventory.allocations[i];
        if (search->pointed_at[i] != pointed_at || allocation->shared)
            continue;
        enum place place = place_of(search->launch, allocation->address);
        if (place == ON_DEVICE || (place == MANAGED && pointed_at))
            add(search, &search->reach->saved, allocation->address, allocation->size);
        /* Host memory that the program mapped itself may be closed to the CPU. */
        else if (place == MANAGED || (place == ON_HOST && !allocation->handle))
            add(search, &search->reach->watched, allocation->address, allocation->size);
        else if (place == ON_HOST && pointed_at)
            search->refusal = communicates;
    }
}

/* The runtime passes a handle that stands for the kernel in every context. */
static void *loaded_function(const struct kj_cuda_launch *launch, void **module)
{
    void *function = launch->function;
    if (kj_cu.FuncGetModule(module, function) == 0)
        return function;
    return kj_cu.KernelGetFunction(&function, launch->function) == 0 &&
                   kj_cu.FuncGetModule(module, function) == 0
               ? function
               : NULL;
}

const char *kj_reach_find(const struct kj_cuda_launch *launch, struct kj_reach *reach)
{
    enum { PAGEABLE_MEMORY_ACCESS = 88 };
    struct search search = {.launch = launch, .reach = reach};
    if (strcasestr(launch->symbol, "nccl") || strcasestr(launch->symbol, "nvshmem"))
        return communicates;
    if (kj_inventory.surfaces)
        return "the program has CUDA surfaces, whose arrays cannot be saved";
    void *function = loaded_function(launch, &search.module);
    if (!function)
        return "the driver does not tell its module";
    const char *refusal = kj_modules_visit(launch->symbol, save_variable, &search);
    if (refusal)
        return refusal;
    search.pointed_at = calloc(kj_inventory.allocation_count + 1, sizeof(bool));
    if (search.pointed_at) {
        search.reads_any_host_memory =
            kj_driver_attribute(PAGEABLE_MEMORY_ACCESS, (int)launch->device);
        kj_launch_visit_words(launch, function, follow, &search);
        add_allocations(&search, true);
        add_allocations(&search, false);
    }
    refusal = search.pointed_at && !kj_inventory.incomplete ? search.refusal : out_of_memory;
    free(search.pointed_at);
    return refusal;
}

void kj_reach_free(struct kj_reach *reach)
{
    free(reach->saved.items);
    free(reach->watched.items);
}

uint64_t kj_reach_watched_checksum(const struct kj_reach *reach)
{
    uint64_t checksum = 0;
    for (size_t i = 0; i < reach->watched.count; i++) {
        struct kj_block block = reach->watched.items[i];
        checksum = kj_hash_number(
            checksum, kj_hash_bytes((const void *)(uintptr_t)block.address, block.size));
    }
    return checksum;
}
