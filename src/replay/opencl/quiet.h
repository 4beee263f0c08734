/* Keeps the device to one thread for the length of a replay. Nothing here waits without a limit
 * for the program's own work, which may depend on a user event that it has yet to set. */
#pragma once

#include "hooks/opencl/api.h"

/* Around every enqueue call. Entering waits while the gate is closed. */
void kj_cl_enter_gate(void);
void kj_cl_leave_gate(void);

/* Inside a callback, a thread must not wait for the device. */
bool kj_cl_may_wait(void);

/* For a thread that is inside the gate. */
void kj_cl_close_gate(void);
void kj_cl_open_gate(void);

/* Waits for all that the program has enqueued, in this queue and others, and for these events. */
bool kj_cl_wait_for_quiet(const struct kj_cl *cl, cl_command_queue queue, cl_uint wait_count,
                          const cl_event *waits);
