#include "sensors/sysman/state.h"

#include <inttypes.h>

struct kj_sensor_info kj_sysman_describe(const struct kj_zes_pci_properties *pci)
{
    struct kj_sensor_info gpu = {.scope = KJ_SCOPE_GPU};
    char address[12];
    snprintf(address, sizeof address, "%02" PRIx32 ":%02" PRIx32 ".%" PRIx32, pci->bus, pci->device,
             pci->function);
    snprintf(gpu.name, sizeof gpu.name, "intel-%s", address);
    snprintf(gpu.label, sizeof gpu.label, "Intel GPU %s", address);
    /* The built-in GPU goes without an address, as its RAPL domain does. */
    if (pci->domain || pci->bus)
        snprintf(gpu.hardware.pci, sizeof gpu.hardware.pci, "%04" PRIx32 ":%s", pci->domain,
                 address);
    return gpu;
}

int64_t kj_sysman_throttle(uint32_t reasons)
{
    /* By bit: PL1, PL2, PL4, heat, the supply, the software's and the hardware's range, voltage,
     * and then heat and power in general. */
    static const enum kj_throttle meanings[] = {
        KJ_THROTTLE_POWER,   KJ_THROTTLE_POWER,   KJ_THROTTLE_CURRENT, KJ_THROTTLE_HEAT,
        KJ_THROTTLE_CURRENT, KJ_THROTTLE_SETTING, KJ_THROTTLE_OTHER,   KJ_THROTTLE_CURRENT,
        KJ_THROTTLE_HEAT,    KJ_THROTTLE_POWER};
    int64_t bits = reasons >> KJ_COUNT(meanings) ? KJ_THROTTLE_OTHER : 0;
    for (size_t i = 0; i < KJ_COUNT(meanings); i++)
        if (reasons >> i & 1)
            bits |= meanings[i];
    return bits;
}
