/* Every back end. One that may repeat or contain another's sensors comes after it. */
#include "sensors/registry.h"

extern const struct kj_backend kj_nvml_backend, kj_emi_backend, kj_sysman_backend, kj_i2c_backend,
    kj_meter_backend, kj_remote_backend, kj_cpu_backend;

const struct kj_backend *const kj_backends[] = {
    &kj_nvml_backend,  &kj_emi_backend,    &kj_sysman_backend, &kj_i2c_backend,
    &kj_meter_backend, &kj_remote_backend, &kj_cpu_backend,    NULL,
};
