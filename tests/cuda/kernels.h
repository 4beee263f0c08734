/* The test program's kernels, and the memory that they work on. */
#pragma once

#include "cuda/fake.h"

void set_up_kernels(void);
const struct fake_kernel *kernel_named(const char *name);
int launch_kernel(const char *name, unsigned blocks);

/* Of all the memory that kernels can reach. */
uint64_t memory_checksum(void);
