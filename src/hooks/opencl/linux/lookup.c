#include "hooks/opencl/linux/lookup.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Any library that has this is taken for OpenCL. */
static const char TELLTALE[] = "clEnqueueNDRangeKernel";

/* The dynamic linker makes one of these for the whole process, however copies were loaded. */
KJ_EXPORT extern const void *_Atomic kj_opencl_hook_in_charge;
__asm__(".pushsection .bss\n"
        ".balign 8\n"
        ".globl kj_opencl_hook_in_charge\n"
        ".type kj_opencl_hook_in_charge, %gnu_unique_object\n"
        ".size kj_opencl_hook_in_charge, 8\n"
        "kj_opencl_hook_in_charge: .zero 8\n"
        ".popsection");

bool kj_cl_is_first_copy(void)
{
    const void *first = NULL;
    return atomic_compare_exchange_strong(&kj_opencl_hook_in_charge, &first, TELLTALE) ||
           first == TELLTALE;
}

void kj_cl_pin_library(const void *address)
{
    Dl_info library;
    if (address && dladdr(address, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    dlerror();
}

/* A loaded file. The search is for the one that holds `address`, or else for the one at `index`. */
struct module {
    uintptr_t address;
    size_t index;
    const char *name;
    uintptr_t start, end;
};

static int match_module(struct dl_phdr_info *info, size_t size, void *wanted)
{
    (void)size;
    struct module *module = wanted;
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD) {
            uintptr_t at = info->dlpi_addr + part->p_vaddr;
            start = at < start ? at : start;
            end = at + part->p_memsz > end ? at + part->p_memsz : end;
        }
    if (module->address ? module->address < start || module->address >= end : module->index-- > 0)
        return 0;
    *module = (struct module){.name = info->dlpi_name, .start = start, .end = end};
    return 1;
}

static struct module module_at(const void *address)
{
    struct module module = {.address = (uintptr_t)address};
    dl_iterate_phdr(match_module, &module);
    return module;
}

static bool is_ours(const void *address)
{
    struct module hook = module_at(TELLTALE);
    return (uintptr_t)address >= hook.start && (uintptr_t)address < hook.end;
}

/* Leaves no error behind for the program's next dlerror. */
static void *find(void *library, const char *name)
{
    void *address = kj_cl_real_dlsym(library, name);
    if (!address)
        dlerror();
    return address && !is_ours(address) ? address : NULL;
}

static const struct kj_cl *route_of_library(void *library)
{
    return find(library, TELLTALE) ? kj_cl_route(find, library) : NULL;
}

/* A module that was opened on its own, as Python's are, sees OpenCL among its dependencies. */
static const struct kj_cl *route_of_module(const char *name)
{
    void *module = name && *name ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    const struct kj_cl *route = module ? route_of_library(module) : NULL;
    if (module)
        dlclose(module);
    dlerror();
    return route;
}

static const struct kj_cl *route_in_sight_of(const char *module)
{
    const struct kj_cl *route = route_of_library(RTLD_NEXT);
    return route ? route : route_of_module(module);
}

/* For when the caller's address misleads, as it does after a tail call. */
static const struct kj_cl *any_route(void)
{
    const struct kj_cl *route = NULL;
    for (size_t i = 0; !route; i++) {
        struct module module = {.index = i};
        if (!dl_iterate_phdr(match_module, &module))
            break;
        route = route_of_module(module.name);
    }
    return route;
}

static struct caller {
    struct caller *next;
    uintptr_t start, end;
    const struct kj_cl *route;
} * _Atomic callers;

static __attribute__((noinline)) const struct kj_cl *add_caller(const void *address)
{
    static const struct kj_cl nowhere = {.passive = true};
    struct module module = module_at(address);
    const struct kj_cl *route = route_in_sight_of(module.name);
    if (!route && !(route = any_route()))
        return &nowhere;
    struct caller *caller = malloc(sizeof *caller);
    if (!caller)
        return route;
    *caller = module.name
                  ? (struct caller){NULL, module.start, module.end, route}
                  : (struct caller){NULL, (uintptr_t)address, (uintptr_t)address + 1, route};
    while (!atomic_compare_exchange_weak(&callers, &caller->next, caller))
        continue;
    return route;
}

const struct kj_cl *kj_cl_route_of_caller(const void *address)
{
    for (const struct caller *caller = callers; caller; caller = caller->next)
        if ((uintptr_t)address >= caller->start && (uintptr_t)address < caller->end)
            return caller->route;
    return add_caller(address);
}

static _Thread_local void *prepared;

static void *give_prepared(void *library, const char *name)
{
    (void)library, (void)name;
    return prepared;
}

/* Fails, and sets dlerror, as the look-up would have without the hook's own symbols. */
static void *give_nothing(void *library, const char *name)
{
    (void)library;
    prepared = kj_cl_real_dlsym(RTLD_NEXT, name);
    return prepared;
}

kj_dlsym_function *kj_cl_answerer(void *library, const char *name, const void *caller)
{
    const struct kj_cl_function *function = kj_cl_wrapped(name);
    if (!function)
        return NULL;
    void *found = kj_cl_real_dlsym(library == RTLD_NEXT ? RTLD_DEFAULT : library, name);
    if (!found)
        return NULL;
    bool global = library == RTLD_NEXT || library == RTLD_DEFAULT || is_ours(found);
    const struct kj_cl *route =
        global ? route_in_sight_of(module_at(caller).name) : route_of_library(library);
    if (!route || !kj_cl_address(route, function))
        return is_ours(found) ? give_nothing : NULL;
    /* Another interposer that asks for the next function must not be led back to itself. */
    if (library == RTLD_NEXT || route->passive || (global && !is_ours(found)))
        return NULL;
    prepared = kj_cl_address(kj_cl_entrances(route), function);
    return give_prepared;
}
