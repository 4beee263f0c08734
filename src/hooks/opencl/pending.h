/* Holds the events of commands until they have finished, then sends their times. It only ever
 * asks whether a command has finished, and never waits for one. */
#pragma once

#include "hooks/opencl/kinds.h"

/* When the enqueue call began; and when it returned, or 0 if that was not measured. */
struct kj_cl_call_times {
    int64_t issued_ns, returned_ns;
};

/* Takes over one reference to the event. Without `work` it is held but not recorded. */
void kj_cl_hold(const struct kj_cl *cl, cl_command_queue queue, cl_event event,
                const struct kj_cl_work *work, struct kj_cl_call_times times);

enum kj_cl_effort {
    KJ_CL_IF_CHEAP,
    KJ_CL_FULLY,
    KJ_CL_FOR_THE_LAST_TIME, /* what has not finished is lost */
};

/* Sends the finished commands of all threads, and lets go of their events. */
void kj_cl_collect(enum kj_cl_effort effort);

/* Counts the events that are held, and shows at least one of each queue to `visit`. */
size_t kj_cl_count_held(void (*visit)(const struct kj_cl *cl, cl_event event));

/* For the child of a fork: what is held belongs to the parent. */
void kj_cl_disown_pending(void);
