/* Every back end. One that may repeat or contain another's sensors comes after it. */
#include "sensors/registry.h"

extern const struct kj_backend kj_ioreport_backend, kj_smc_backend, kj_i2c_backend,
    kj_meter_backend, kj_remote_backend, kj_mac_cpu_backend;

const struct kj_backend *const kj_backends[] = {
    &kj_ioreport_backend,
    &kj_smc_backend,
    &kj_i2c_backend,
    &kj_meter_backend,
    &kj_remote_backend,
    &kj_mac_cpu_backend,
    NULL,
};
