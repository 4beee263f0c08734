/* Finding functions behind those that the hook interposes. */
#pragma once

#include "hooks/opencl/routes.h"

typedef void *kj_dlsym_function(void *library, const char *name);

/* The C library's dlsym. */
void *kj_cl_real_dlsym(void *library, const char *name);

/* The answer to a dlsym for a name that may be OpenCL's. */
kj_dlsym_function *kj_cl_answerer(void *library, const char *name, const void *caller);

/* The route that a call from this address would have taken without the hook. Never NULL. */
const struct kj_cl *kj_cl_route_of_caller(const void *caller);
