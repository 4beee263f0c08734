/* Every back end. One that may repeat or contain another's sensors comes after it. */
#include "sensors/registry.h"

extern const struct kj_backend kj_nvml_backend, kj_powercap_backend, kj_perf_backend,
    kj_amdgpu_backend, kj_intel_gpu_backend, kj_micras_backend, kj_rails_backend, kj_cray_backend,
    kj_battery_backend, kj_soc_backend, kj_cpu_backend, kj_i2c_backend, kj_meter_backend,
    kj_remote_backend;

const struct kj_backend *const kj_backends[] = {
    &kj_nvml_backend,   &kj_powercap_backend,  &kj_perf_backend,
    &kj_amdgpu_backend, &kj_intel_gpu_backend, &kj_micras_backend,
    &kj_rails_backend,  &kj_cray_backend,      &kj_battery_backend,
    &kj_soc_backend,    &kj_i2c_backend,       &kj_meter_backend,
    &kj_remote_backend, &kj_cpu_backend,       NULL,
};
