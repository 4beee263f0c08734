/* What only a module's machine code tells: its global variables, which the driver cannot list, and
 * the kernels whose effects lie outside memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

void kj_modules_learn(const void *cubin, size_t size);

/* Calls `save` for each variable of every known module that has a kernel of this name. It is false
 * for one that the kernel's own module lacks. Returns NULL, or why the kernel cannot be replayed.
 */
const char *kj_modules_visit(const char *symbol, bool (*save)(void *context, const char *variable),
                             void *context);
