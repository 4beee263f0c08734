/* A cfgmgr32.dll that lists energy meters, and then answers the program's requests to them.
 *
 * FAKE_EMI names files, split by ";". Each holds a struct device, and then the metadata. */
#include "hooks/opencl/windows/modules.h"
#include "load/meter.h"
#include "os/os.h"

struct device {
    uint32_t version, metadata_size, channel_count, period_ms;
    struct {
        double start_j, idle_w, part; /* of what is drawn from the fake meter */
    } channels[16];
    uint8_t metadata[4096];
};

static const char *paths(void)
{
    return getenv("FAKE_EMI") ? getenv("FAKE_EMI") : "";
}

DWORD WINAPI CM_Get_Device_Interface_List_SizeW(ULONG *length, GUID *kind, KJ_UNUSED wchar_t *id,
                                                KJ_UNUSED ULONG flags)
{
    *length = kind->Data1 == 0x45BD8344 ? (ULONG)strlen(paths()) + 2 : 0;
    return 0;
}

DWORD WINAPI CM_Get_Device_Interface_ListW(KJ_UNUSED GUID *kind, KJ_UNUSED wchar_t *id,
                                           wchar_t *list, ULONG length, KJ_UNUSED ULONG flags)
{
    memset(list, 0, length * sizeof *list);
    struct kj_wide wide = kj_wide(paths());
    for (size_t i = 0; wide.text[i]; i++)
        list[i] = wide.text[i] == L';' ? 0 : wide.text[i];
    return 0;
}

static void measure(const struct device *device, uint64_t (*answer)[2])
{
    int64_t now_ns = kj_now_ns();
    double drawn_j = fake_meter_joules(0);
    if (device->period_ms)
        now_ns -= now_ns % (device->period_ms * KJ_MILLISECOND);
    for (size_t i = 0; i < device->channel_count; i++) {
        double joules = device->channels[i].start_j + device->channels[i].part * drawn_j +
                        device->channels[i].idle_w * (double)now_ns / 1e9;
        answer[i][0] = (uint64_t)(joules / 3600 * 1e12);
        answer[i][1] = (uint64_t)now_ns / 100;
    }
}

static BOOL WINAPI answer_request(HANDLE file, DWORD code, KJ_UNUSED void *in,
                                  KJ_UNUSED DWORD in_size, void *out, DWORD capacity, DWORD *size,
                                  KJ_UNUSED OVERLAPPED *overlapped)
{
    struct device device;
    uint64_t measurements[16][2];
    if (!ReadFile(file, &device, sizeof device, size, &(OVERLAPPED){0}))
        return FALSE;
    measure(&device, measurements);
    const struct {
        DWORD code, size;
        const void *bytes;
    } answers[] = {{0x224000, 2, &device.version},
                   {0x224004, 4, &device.metadata_size},
                   {0x224008, device.metadata_size, device.metadata},
                   {0x22400C, 16 * device.channel_count, measurements}};
    for (size_t i = 0; i < ARRAYSIZE(answers); i++)
        if (answers[i].code == code && answers[i].size <= capacity) {
            memcpy(out, answers[i].bytes, *size = answers[i].size);
            return TRUE;
        }
    return FALSE;
}

static void *substitute(const char *name, void *address)
{
    return strcmp(name, "DeviceIoControl") == 0 ? (void *)answer_request : address;
}

static __attribute__((constructor)) void take_requests(void)
{
    kj_redirect_imports(GetModuleHandleW(NULL), substitute);
    if (GetModuleHandleW(L"libkerjoule.dll"))
        kj_redirect_imports(GetModuleHandleW(L"libkerjoule.dll"), substitute);
}
