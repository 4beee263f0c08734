/* Finds what a kernel may do beyond changing its arguments, which a replay could not undo. */
#pragma once

#include "hooks/opencl/api.h"

/* NULL, or the effect as a clause. */
const char *kj_cl_side_effect(const struct kj_cl *cl, cl_kernel kernel, const char *name,
                              cl_device_id device);

/* Whether the kernel may use this function, judging by OpenCL C source. It errs towards yes. */
bool kj_cl_source_uses(const char *source, const char *kernel, const char *function);
