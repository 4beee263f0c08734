/* Keeps the program's other threads out of the driver while a kernel is replayed. */
#pragma once

#include <stdbool.h>

/* Around each driver call. Entering waits while the gate is closed. Both are false for a call that
 * is our own, or made inside another. */
bool kj_gate_enter(void);
bool kj_gate_is_outermost(void);
void kj_gate_leave(void);
bool kj_gate_is_our_thread(void);

/* From inside a driver call. Waits for the others to return, and is false if they take too long;
 * the gate must be opened again either way. */
bool kj_gate_close(void);
void kj_gate_open(void);

/* CUPTI does not trace what is launched inside its callbacks, so our work has a thread of its own,
 * with the context current. False if that could not start. */
bool kj_work_in_context(void *context, void (*work)(void *), void *argument);

/* Waits for the work of every context. False if that takes too long, as it does for a kernel that
 * waits for the host, or if the work failed. */
bool kj_wait_for_devices(void);
