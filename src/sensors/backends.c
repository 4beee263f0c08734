/* Every back end. One that may repeat another's sensors comes after it. */
#include "sensors/registry.h"

extern const struct kj_backend kj_nvml_backend, kj_powercap_backend;

const struct kj_backend *const kj_backends[] = {
    &kj_nvml_backend,
    &kj_powercap_backend,
    NULL,
};
