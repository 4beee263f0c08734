/* Replays CUDA kernels for `kerjoule bench`, from inside the program's own launch calls. */
#pragma once

#include "hooks/cuda/cupti.h"

/* Does nothing unless this process runs under `bench`. */
void kj_cuda_replay_start(void);
void kj_cuda_replay_callback(uint32_t domain, uint32_t id, const void *data);
