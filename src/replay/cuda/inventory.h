/* What the program has made through the driver, learned from the calls that it makes. */
#pragma once

#include "replay/cuda/api.h"

struct kj_allocation {
    uint64_t address, size;
    uint64_t handle; /* of its physical memory, where the program mapped that itself */
    bool shared;     /* with another process or device, which may write at any time */
};

/* Holds still while the gate is closed. */
extern struct kj_inventory {
    struct kj_allocation *allocations; /* by address */
    size_t allocation_count;
    void **contexts;
    size_t context_count;
    _Atomic int captures;
    int surfaces;
    bool incomplete; /* memory ran out */
} kj_inventory;

/* Learns what each id of a driver call stands for. */
void kj_inventory_name_call(uint32_t id, const char *name);
void kj_inventory_call(uint32_t id, const struct kj_cupti_call *call);
void kj_inventory_context(void *context, bool exists);

/* NULL if the address lies in none. */
struct kj_allocation *kj_allocation_at(uint64_t address);

/* Whether a driver call is the one named, in any version and with either default stream. */
bool kj_call_is(const char *call, const char *name);
