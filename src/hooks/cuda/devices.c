#include "hooks/cuda/devices.h"

#include "hooks/cuda/driver.h"
#include "hooks/cuda/output.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DEVICES = 256, UUID_BYTES = 16 };

static struct device {
    enum state { UNSEEN, SEEN, DESCRIBED } state;
    struct kj_device_info info;
} devices[MAX_DEVICES];

uint32_t kj_cuda_device_id(uint32_t ordinal, int64_t opened_ns)
{
    if (ordinal >= MAX_DEVICES)
        return 0;
    if (devices[ordinal].state == UNSEEN) {
        devices[ordinal] = (struct device){SEEN,
                                           {.id = ordinal + 1,
                                            .name = "CUDA device",
                                            .type = KJ_DEVICE_GPU,
                                            .opened_ns = opened_ns}};
        kj_cuda_write(KJ_RECORD_DEVICE, &devices[ordinal].info);
    }
    return ordinal + 1;
}

/* Under MIG the first call gives the card's UUID and the second the instance's. */
static void identify(struct kj_device_info *info, int device)
{
    uint8_t card[UUID_BYTES], own[UUID_BYTES];
    if (kj_driver.DeviceGetUuid(card, device) == 0) {
        for (int i = 0; i < UUID_BYTES; i++)
            snprintf(info->hardware.uuid + 2 * i, 3, "%02x", card[i]);
        info->partition =
            kj_driver.DeviceGetUuid_v2(own, device) == 0 && memcmp(card, own, sizeof own) != 0;
    }
    kj_driver.DeviceGetPCIBusId(info->hardware.pci, sizeof info->hardware.pci, device);
    for (char *letter = info->hardware.pci; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
}

static bool ask_driver(struct kj_device_info *info, int device)
{
    if (kj_driver.DeviceGetName(info->name, sizeof info->name, device) != 0)
        return false;
    identify(info, device);
    info->integrated = kj_driver_attribute(KJ_CUDA_INTEGRATED, device);
    info->compute_units = kj_driver_attribute(KJ_CUDA_MULTIPROCESSORS, device);
    return true;
}

bool kj_cuda_describe_device(uint32_t ordinal, struct kj_device_info *info)
{
    if (ordinal >= MAX_DEVICES)
        return false;
    kj_cuda_lock();
    *info = devices[ordinal].info;
    enum state state = devices[ordinal].state;
    kj_cuda_unlock();
    if (state != SEEN || !ask_driver(info, (int)ordinal))
        return state == DESCRIBED;
    kj_cuda_lock();
    devices[ordinal] = (struct device){DESCRIBED, *info};
    kj_cuda_write(KJ_RECORD_DEVICE, info);
    kj_cuda_unlock();
    return true;
}

void kj_cuda_describe_devices(void)
{
    struct kj_device_info info;
    for (uint32_t ordinal = 0; ordinal < MAX_DEVICES; ordinal++)
        kj_cuda_describe_device(ordinal, &info);
}
