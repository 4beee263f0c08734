#include "api/markers.h"

#include "hooks/hash.h"
#include "kerjoule.h"
#include "os/os.h"

#include <math.h>

#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define STORE(variable, value) atomic_store_explicit(&(variable), value, memory_order_release)

/* Kept apart, so that the calls save no registers while nothing records. */
#define OUT_OF_LINE __attribute__((noinline))

static uint32_t name_id(struct kj_marking_thread *thread, const char *name)
{
    uint64_t hash = kj_hash_text(name);
    uint32_t epoch = LOAD(kj_name_epoch);
    struct kj_name_slot *slot = &thread->names[hash % KJ_THREAD_NAMES];
    if (slot->hash != hash || slot->epoch != epoch)
        *slot = (struct kj_name_slot){hash, kj_region_name_id(name, hash), epoch};
    return slot->id;
}

static OUT_OF_LINE void begin(const char *name)
{
    struct kj_marking_thread *thread = kj_own_thread;
    if (!thread || thread->spell != LOAD(kj_spell)) {
        if (!kj_enrol_thread())
            return;
        thread = kj_own_thread;
    }
    unsigned depth = LOAD(thread->depth);
    STORE(thread->depth, depth + 1);
    if (depth >= KJ_MAX_DEPTH) {
        kj_note_excess_depth();
        return;
    }
    struct kj_region_record *region = &thread->open[depth];
    region->name = name_id(thread, name ? name : "unnamed");
    region->thread = thread->id;
    region->work = (struct kj_work){0, 0, 0};
    region->begin_ns = kj_now_ns();
}

/* 0 also where the regions began while nothing was recording. */
static unsigned open_depth(const struct kj_marking_thread *thread)
{
    return thread && thread->spell == LOAD(kj_spell) ? LOAD(thread->depth) : 0;
}

static OUT_OF_LINE void end(void)
{
    struct kj_marking_thread *thread = kj_own_thread;
    unsigned depth = open_depth(thread);
    if (!depth)
        return;
    STORE(thread->depth, depth - 1);
    if (depth > KJ_MAX_DEPTH)
        return;
    unsigned written = LOAD(thread->written);
    struct kj_region_record *region = &thread->ended[written++ % KJ_ENDED_REGIONS];
    *region = thread->open[depth - 1];
    region->duration_ns = kj_now_ns() - region->begin_ns;
    STORE(thread->written, written);
    if (written - thread->passed_on == KJ_ENDED_REGIONS)
        kj_pass_on(thread);
}

void kj_begin(const char *name)
{
    if (LOAD(kj_spell) != KJ_NOT_RECORDING)
        begin(name);
}

void kj_end(void)
{
    if (LOAD(kj_spell) != KJ_NOT_RECORDING)
        end();
}

static double amount(double value)
{
    return isfinite(value) && value > 0 ? value : 0;
}

void kj_work(double flops, double bytes, double items)
{
    unsigned depth = LOAD(kj_spell) == KJ_NOT_RECORDING ? 0 : open_depth(kj_own_thread);
    if (!depth || depth > KJ_MAX_DEPTH)
        return;
    struct kj_work *work = &kj_own_thread->open[depth - 1].work;
    work->flops += amount(flops);
    work->bytes += amount(bytes);
    work->items += amount(items);
}
