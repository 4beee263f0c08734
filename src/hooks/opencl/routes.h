/* The ways into the hook. A process may use several at once, even for a single call: a preloaded
 * symbol leads to the loader, which calls the layer. Only the outermost one acts. */
#pragma once

#include "hooks/opencl/api.h"

#include <stddef.h>

struct kj_cl_function {
    const char *name;
    size_t offset; /* in struct kj_cl */
};

/* NULL unless the hook wraps a function of this name. */
const struct kj_cl_function *kj_cl_wrapped(const char *name);
void *kj_cl_address(const struct kj_cl *cl, const struct kj_cl_function *function);

/* The route to the functions that `find` gives. NULL if there are too many routes. */
const struct kj_cl *kj_cl_route(void *(*find)(void *source, const char *name), void *source);

/* Functions for the program to call in place of those of the route. */
const struct kj_cl *kj_cl_entrances(const struct kj_cl *route);

/* Between these, the thread's OpenCL calls are the hook's own, and no route acts on them. */
const void *kj_cl_begin_own_calls(void);
void kj_cl_end_own_calls(const void *outer);

/* Each system's folder defines these two. */

/* Whether this copy of the hook, of all in the process, is the one that records. */
bool kj_cl_is_first_copy(void);
/* Keeps the library that holds this address loaded, since events outlive the program's use of it.
 */
void kj_cl_pin_library(const void *address);
