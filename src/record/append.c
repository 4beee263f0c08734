#include "record/append.h"

#include "os/memory.h"

#include <string.h>

/* Hands over an array's elements with whatever they own, and yields where they start. */
#define MOVE(array, count)                                                                         \
    move((void **)&whole->array, &whole->count, part->array, &part->count, sizeof *part->array)

/* Process ids stay below 2^22, so the node fits above them. */
enum { PID_BITS = 22 };

static uint32_t move(void **to, size_t *to_count, const void *from, size_t *from_count, size_t size)
{
    size_t first = *to_count;
    for (size_t i = 0; i < *from_count; i++) {
        *to = kj_grow(*to, *to_count, size);
        memcpy((char *)*to + (*to_count)++ * size, (const char *)from + i * size, size);
    }
    *from_count = 0;
    return (uint32_t)first;
}

static uint32_t moved(uint32_t index, uint32_t first)
{
    return index == KJ_NONE ? KJ_NONE : first + index;
}

static uint32_t move_kinds(struct kj_recording *whole, struct kj_recording *part,
                           struct kj_rank rank, uint32_t first_clock)
{
    for (size_t i = 0; i < part->process_count; i++)
        part->processes[i].rank = (uint32_t)whole->rank_count;
    uint32_t first_process = MOVE(processes, process_count);
    for (size_t i = 0; i < part->device_count; i++) {
        struct kj_device *device = &part->devices[i];
        device->info.node = rank.node;
        device->process = moved(device->process, first_process);
        device->clock = moved(device->clock, first_clock);
    }
    uint32_t first_device = MOVE(devices, device_count);
    for (size_t i = 0; i < part->kind_count; i++)
        part->kinds[i].device += first_device;
    return MOVE(kinds, kind_count);
}

void kj_recording_append(struct kj_recording *whole, struct kj_recording *part, struct kj_rank rank)
{
    uint32_t first_clock = MOVE(clocks, clock_count);
    kj_append_series(whole, part, rank, first_clock);
    uint32_t first_kind = move_kinds(whole, part, rank, first_clock);
    for (size_t i = 0; i < part->lane_count; i++)
        part->lanes[i].pid ^= rank.node << PID_BITS;
    uint32_t first_lane = MOVE(lanes, lane_count);
    uint32_t first_name = MOVE(region_names, region_name_count);
    for (size_t i = 0; i < part->launch_count; i++) {
        part->launches[i].kind += first_kind;
        part->launches[i].lane = moved(part->launches[i].lane, first_lane);
    }
    for (size_t i = 0; i < part->burst_count; i++)
        part->bursts[i].kind += first_kind;
    for (size_t i = 0; i < part->region_count; i++) {
        part->regions[i].name += first_name;
        part->regions[i].lane += first_lane;
    }
    MOVE(launches, launch_count);
    MOVE(bursts, burst_count);
    MOVE(regions, region_count);
    MOVE(losses, loss_count);
    for (size_t i = 0; i < part->note_count; i++)
        kj_recording_copy_note(whole, part->notes[i]);
    for (size_t i = 0; i < part->fact_count; i++) {
        const struct kj_fact *fact = &part->facts[i];
        if (!kj_recording_fact(whole, fact->key) && strcmp(fact->key, KJ_RANK_FACT) != 0)
            *KJ_APPEND(whole->facts, whole->fact_count) =
                (struct kj_fact){kj_copy_text(fact->key), kj_copy_text(fact->value)};
    }
    *KJ_APPEND(whole->ranks, whole->rank_count) = rank;
}
