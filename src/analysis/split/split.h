/* A sensor that covers both the CPU and a GPU, divided into idle, CPU and GPU. */
#pragma once

#include "analysis/result.h"

struct kj_split {
    uint32_t sensor;
    bool by_kernels; /* otherwise by the GPU's load */
    bool separable;  /* if not, parts found by load have intervals alone */
    double duration_s;
    /* The last two are above idle, and each includes the memory traffic that it causes. */
    struct kj_energy idle, cpu, gpu;
};

/* After the kernels are tallied. Sets `splits`, and warns where the parts cannot be told apart. */
void kj_split_sensors(struct kj_result *result);

/* NULL if the sensor was not split. */
const struct kj_split *kj_split_of(const struct kj_result *result, uint32_t sensor);

/* For a result without kernels. False where the loads of CPU and GPU were not both recorded. */
bool kj_split_by_loads(const struct kj_result *result, struct kj_split *split);
