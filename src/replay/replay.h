/* Repeats a kernel in place for `kerjoule bench`. The command chooses the kernels, paces the bursts
 * and records them; an API's side saves, repeats and restores:
 *
 *     if (kj_replay_is_due(key) && kj_replay_offer(key, &kernel)) {
 *         wait for the device, and save what the kernel can change
 *         let the program's own launch run, and see what it changed
 *         kj_replay_serve(&target), then put back what the program's launch left
 *         kj_replay_end(NULL)
 *     }
 *
 * A repeat must never see its own output, or counters and indices could run away and fault. So
 * whatever the program's launch changed is rewound before each repeat. */
#pragma once

#include "record/records.h"

#include <stddef.h>

/* Whether this process runs under `bench`. Nothing else here may be called unless it does. */
bool kj_replay_is_on(void);

/* Cheap enough for every launch. The key stands for the kernel, its size and its device. */
bool kj_replay_is_due(uint64_t key);

struct kj_replay_kernel {
    const char *symbol; /* as in its kind record */
    int64_t size;
    struct kj_device_info device; /* as in its device record */
    bool only_if_named;           /* on an FPGA, whose channels the host cannot see */
};

/* Asks the command. If true, this thread has the process's one turn until kj_replay_end; offers
 * from other threads are false meanwhile. */
bool kj_replay_offer(uint64_t key, const struct kj_replay_kernel *kernel);

enum { KJ_MAX_PARTITIONS = 16 };

/* A way to run the kernel on part of the device. */
struct kj_partition {
    uint32_t units; /* compute units kept busy */
    int64_t size;   /* work-items in such a launch */
};

struct kj_burst_order {
    int64_t repeats;
    uint32_t units;    /* those of a partition, or 0 to launch as the program did */
    bool rewinds_only; /* leaves the kernel out, so that the rewinds can be subtracted */
};

struct kj_burst_times {
    int64_t start_ns, end_ns;     /* on the host's clock, around the device's work */
    int64_t kernel_ns, rewind_ns; /* the sums of the device's own times */
};

struct kj_replay_target {
    void *context;
    int64_t rewind_bytes; /* 0 if the program's launch changed nothing */

    /* Runs a rewind and then the kernel, order->repeats times back to back, and waits. None of this
     * may be recorded as the program's launches. Returns NULL, or why it failed as a clause. */
    const char *(*burst)(void *context, const struct kj_burst_order *order,
                         struct kj_burst_times *times);

    /* May be NULL. Called only for --compute-units. Lists partitions from small to large, the whole
     * device included, and returns their number. */
    size_t (*partition)(void *context, struct kj_partition partitions[KJ_MAX_PARTITIONS]);
};

/* Runs bursts until the command has enough. The first is a single repeat that counts in no figure.
 * Any one thread may call it during the turn. */
void kj_replay_serve(const struct kj_replay_target *target);

struct kj_replay_refusal {
    const char *reason; /* a clause: "it uses a pipe" */
    bool passing;       /* a later launch may do */
};

/* Ends the turn, on the thread that made the offer. `refusal` is NULL after kj_replay_serve. It
 * returns once the sensor has forgotten the restoring. */
void kj_replay_end(const struct kj_replay_refusal *refusal);
