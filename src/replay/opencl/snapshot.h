/* The memory that a kernel can reach, as it was before and after the program's launch. Functions
 * that return text give NULL, or what went wrong as a clause. */
#pragma once

#include "replay/opencl/arguments.h"

/* Bytes that are kept, in one of two places. */
struct kj_cl_copy {
    char *host;
    cl_mem device;
};

struct kj_cl_saved {
    cl_mem mem;
    bool owned; /* ours, as a view of shared virtual memory */
    bool image;
    size_t size, box[3];
    size_t changed_at, changed_size;
    struct kj_cl_copy whole;  /* as it was before the launch, and then as the launch left it */
    struct kj_cl_copy rewind; /* the changed part, as it was before */
};

struct kj_cl_snapshot {
    const struct kj_cl *cl;
    cl_context context;
    cl_command_queue queue;
    struct kj_cl_saved *items;
    size_t count;
};

/* Why a launch was refused that may not hold for the next. */
extern const char kj_cl_mapped[];

/* Before the program's launch. The first three fields are set already. */
const char *kj_cl_save(struct kj_cl_snapshot *snapshot, const struct kj_cl_reach *reach,
                       size_t count);
/* After it. */
const char *kj_cl_find_changes(struct kj_cl_snapshot *snapshot);
/* Enqueues the undoing of one item's change. */
cl_int kj_cl_rewind(const struct kj_cl *cl, cl_command_queue queue, const struct kj_cl_saved *item,
                    cl_event *event);
/* Puts back what the program's launch left. */
bool kj_cl_restore(const struct kj_cl_snapshot *snapshot);
void kj_cl_snapshot_free(struct kj_cl_snapshot *snapshot);
