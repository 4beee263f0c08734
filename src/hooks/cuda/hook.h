/* The life of the CUDA hook, which CUDA or NVTX may be the first to load. */
#pragma once

#include <stdbool.h>

#define KJ_EXPORT __attribute__((visibility("default")))

/* Connects to the recorder. False if nothing is recording. */
bool kj_cuda_hook_start(void);
