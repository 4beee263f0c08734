#include "hooks/cuda/devices.h"

#include "hooks/cuda/driver.h"
#include "hooks/cuda/output.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DEVICES = 256, UUID_BYTES = 16 };

static struct {
    enum { UNSEEN, SEEN, DESCRIBED } state;
    int64_t opened_ns;
} devices[MAX_DEVICES];

static struct kj_device_info outline(uint32_t ordinal)
{
    return (struct kj_device_info){.id = ordinal + 1,
                                   .name = "CUDA device",
                                   .type = KJ_DEVICE_GPU,
                                   .opened_ns = devices[ordinal].opened_ns};
}

uint32_t kj_cuda_device_id(uint32_t ordinal, int64_t opened_ns)
{
    if (ordinal >= MAX_DEVICES)
        return 0;
    if (devices[ordinal].state == UNSEEN) {
        devices[ordinal].state = SEEN;
        devices[ordinal].opened_ns = opened_ns;
        struct kj_device_info info = outline(ordinal);
        kj_cuda_write(KJ_RECORD_DEVICE, &info);
    }
    return ordinal + 1;
}

static uint32_t attribute(int which, int device)
{
    int value;
    return kj_driver.DeviceGetAttribute(&value, which, device) == 0 ? (uint32_t)value : 0;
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

void kj_cuda_describe_devices(void)
{
    kj_cuda_lock();
    for (int device = 0; device < MAX_DEVICES; device++) {
        if (devices[device].state != SEEN)
            continue;
        struct kj_device_info info = outline((uint32_t)device);
        kj_cuda_unlock();
        bool answered = kj_driver.DeviceGetName(info.name, sizeof info.name, device) == 0;
        identify(&info, device);
        info.integrated = attribute(KJ_CUDA_INTEGRATED, device);
        info.compute_units = attribute(KJ_CUDA_MULTIPROCESSORS, device);
        kj_cuda_lock();
        if (answered) {
            devices[device].state = DESCRIBED;
            kj_cuda_write(KJ_RECORD_DEVICE, &info);
        }
    }
    kj_cuda_unlock();
}
