/* Each thread notes its regions without a lock (markers.c). They are then passed on, under one, to
 * whatever is recording (outlets.c). */
#pragma once

#include "record/records.h"

#include <stdatomic.h>

enum { KJ_MAX_DEPTH = 256, KJ_ENDED_REGIONS = 1024, KJ_THREAD_NAMES = 256 };

struct kj_name_slot {
    uint64_t hash;
    uint32_t id, epoch;
};

struct kj_marking_thread {
    struct kj_marking_thread *next;
    uint32_t id;
    uint32_t spell; /* in which its open regions began */
    atomic_uint depth;
    atomic_uint written, passed_on; /* positions in `ended`, modulo its size */
    struct kj_region_record open[KJ_MAX_DEPTH];
    struct kj_name_slot names[KJ_THREAD_NAMES];
    struct kj_region_record ended[KJ_ENDED_REGIONS];
};

enum { KJ_NOT_RECORDING, KJ_UNDECIDED };

/* One of the two values above, or else a number for the present spell of recording. */
extern atomic_uint kj_spell;
/* Changes whenever names must be described anew. */
extern atomic_uint kj_name_epoch;
extern _Thread_local struct kj_marking_thread *kj_own_thread;

/* Looks for a recorder if that is undecided, and sets kj_own_thread. False if nothing records. */
bool kj_enrol_thread(void);
uint32_t kj_region_name_id(const char *name, uint64_t hash);
void kj_pass_on(struct kj_marking_thread *thread);
void kj_note_excess_depth(void);

/* A further place for regions to go. Its sink is called by one thread at a time. */
struct kj_outlet {
    struct kj_sink sink;
    struct kj_outlet *next;
    uint32_t first_name; /* it never heard of those before */
};

void kj_outlet_attach(struct kj_outlet *outlet);
/* Ended regions reach it first. */
void kj_outlet_detach(struct kj_outlet *outlet);
