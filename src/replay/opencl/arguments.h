/* Which memory a kernel can reach. OpenCL cannot be asked, so the program's calls are followed. */
#pragma once

#include "hooks/opencl/api.h"

#include <stdint.h>

/* A memory object, or else a whole allocation of shared virtual memory. */
struct kj_cl_reach {
    cl_mem mem;
    void *shared;
    size_t shared_size;
};

/* Lists each once; release with free. Returns NULL, or as a clause why the list is not known. */
const char *kj_cl_reach_of(cl_kernel kernel, struct kj_cl_reach **list, size_t *count);

/* A hash of the kernel's name; 0 for a kernel whose making was not seen. */
uint64_t kj_cl_name_hash(cl_kernel kernel);
