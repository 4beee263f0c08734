#include "hooks/opencl/devices.h"

#include "hooks/opencl/session.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

#define CLOCK_PERIOD_NS (20 * KJ_MILLISECOND)

/* Older headers lack some of these. */
enum {
    UUID_KHR = 0x106A,
    PCI_BUS_INFO_KHR = 0x410F,
    PCI_BUS_NV = 0x4008,
    PCI_SLOT_NV = 0x4009,
    PCI_DOMAIN_NV = 0x400A,
    TOPOLOGY_AMD = 0x4037,
    TOPOLOGY_IS_PCIE = 1,
};

#define ASK(name, into) (cl->clGetDeviceInfo(handle, name, sizeof(into), &(into), NULL) == 0)

static struct kj_cl_device *devices;

char *kj_cl_device_text(const struct kj_cl *cl, cl_device_id handle, cl_device_info name)
{
    size_t size = 0;
    char *text = cl->clGetDeviceInfo(handle, name, 0, NULL, &size) ? NULL : calloc(size + 1, 1);
    if (text)
        cl->clGetDeviceInfo(handle, name, size, text, NULL);
    return text;
}

static bool ask_pci(const struct kj_cl *cl, cl_device_id handle, const char *extensions,
                    cl_uint address[4])
{
    if (strstr(extensions, "cl_khr_pci_bus_info") &&
        cl->clGetDeviceInfo(handle, PCI_BUS_INFO_KHR, 4 * sizeof *address, address, NULL) == 0)
        return true;
    cl_uint slot;
    if (strstr(extensions, "cl_nv_device_attribute_query") && ASK(PCI_BUS_NV, address[1]) &&
        ASK(PCI_SLOT_NV, slot)) {
        if (!ASK(PCI_DOMAIN_NV, address[0]))
            address[0] = 0;
        address[2] = slot >> 3;
        address[3] = slot & 7;
        return true;
    }
    struct {
        cl_uint type;
        cl_uchar unused[17], place[3];
    } amd;
    if (!strstr(extensions, "cl_amd_device_attribute_query") || !ASK(TOPOLOGY_AMD, amd) ||
        amd.type != TOPOLOGY_IS_PCIE)
        return false;
    address[0] = 0;
    for (int i = 0; i < 3; i++)
        address[i + 1] = amd.place[i];
    return true;
}

static void ask_hardware(const struct kj_cl *cl, cl_device_id handle, struct kj_hardware_id *id)
{
    char *extensions = kj_cl_device_text(cl, handle, CL_DEVICE_EXTENSIONS);
    if (!extensions)
        return;
    cl_uchar uuid[16];
    if (strstr(extensions, "cl_khr_device_uuid") && ASK(UUID_KHR, uuid))
        for (size_t i = 0; i < sizeof uuid; i++)
            snprintf(id->uuid + 2 * i, 3, "%02x", uuid[i]);
    cl_uint pci[4];
    if (ask_pci(cl, handle, extensions, pci))
        snprintf(id->pci, sizeof id->pci, "%04x:%02x:%02x.%x", pci[0], pci[1], pci[2], pci[3]);
    free(extensions);
}

static void ask_info(const struct kj_cl *cl, cl_device_id handle, struct kj_device_info *info)
{
    char *name = kj_cl_device_text(cl, handle, CL_DEVICE_NAME);
    KJ_SET_TEXT(info->name, name ? name : "OpenCL device");
    free(name);
    cl_device_type type;
    if (ASK(CL_DEVICE_TYPE, type))
        info->type = type & CL_DEVICE_TYPE_CPU   ? KJ_DEVICE_CPU
                     : type & CL_DEVICE_TYPE_GPU ? KJ_DEVICE_GPU
                                                 : KJ_DEVICE_ACCELERATOR;
    cl_uint number;
    info->integrated = ASK(CL_DEVICE_HOST_UNIFIED_MEMORY, number) && number;
    info->compute_units = ASK(CL_DEVICE_MAX_COMPUTE_UNITS, number) ? number : 0;
    info->partition = strstr(info->name, " MIG ") != NULL;
    info->opened_ns = kj_now_ns();
    ask_hardware(cl, handle, &info->hardware);
}

/* Adds `fresh`, if given, unless another thread has added the device meanwhile. */
static struct kj_cl_device *look_up(cl_device_id handle, struct kj_cl_device *fresh)
{
    kj_cl_lock_stream();
    struct kj_cl_device *device = devices;
    while (device && device->handle != handle)
        device = device->next;
    if (!device && fresh) {
        fresh->handle = handle;
        fresh->info.id = fresh->info.clock = devices ? devices->info.id + 1 : 1;
        fresh->next = devices;
        device = devices = fresh;
    } else {
        free(fresh);
    }
    kj_cl_unlock_stream();
    return device;
}

struct kj_cl_device *kj_cl_device(const struct kj_cl *cl, cl_device_id handle)
{
    for (cl_device_id parent; ASK(CL_DEVICE_PARENT_DEVICE, parent) && parent && parent != handle;)
        handle = parent;
    struct kj_cl_device *device = look_up(handle, NULL);
    if (device || !(device = calloc(1, sizeof *device)))
        return device;
    ask_info(cl, handle, &device->info);
    return look_up(handle, device);
}

static cl_context note_opened(const struct kj_cl *cl, cl_context context)
{
    size_t size = 0;
    if (!context || !kj_cl_recording() ||
        cl->clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size) != CL_SUCCESS)
        return context;
    cl_device_id *handles = malloc(size);
    if (handles && cl->clGetContextInfo(context, CL_CONTEXT_DEVICES, size, handles, NULL) == 0)
        for (size_t i = 0; i < size / sizeof *handles; i++)
            kj_cl_device(cl, handles[i]);
    free(handles);
    return context;
}

cl_context kj_clCreateContext(const struct kj_cl *cl, const cl_context_properties *properties,
                              cl_uint count, const cl_device_id *handles, kj_cl_notify notify,
                              void *data, cl_int *error)
{
    return note_opened(cl, cl->clCreateContext(properties, count, handles, notify, data, error));
}

cl_context kj_clCreateContextFromType(const struct kj_cl *cl,
                                      const cl_context_properties *properties, cl_device_type type,
                                      kj_cl_notify notify, void *data, cl_int *error)
{
    return note_opened(cl, cl->clCreateContextFromType(properties, type, notify, data, error));
}

void kj_cl_describe_device(struct kj_writer *writer, struct kj_cl_device *device)
{
    if (!device->described)
        kj_write(writer, KJ_RECORD_DEVICE, &device->info);
    device->described = true;
}

static void write_clock(struct kj_writer *writer, struct kj_cl_device *device)
{
    if (device->tightest.clock)
        kj_write(writer, KJ_RECORD_CLOCK, &device->tightest);
    device->tightest.clock = 0;
}

void kj_cl_offer_clock(struct kj_writer *writer, struct kj_cl_device *device,
                       const struct kj_clock_record *sample)
{
    const struct kj_clock_record *held = &device->tightest;
    if (sample->earliest_ns / CLOCK_PERIOD_NS > held->earliest_ns / CLOCK_PERIOD_NS)
        write_clock(writer, device);
    if (!held->clock ||
        sample->latest_ns - sample->earliest_ns < held->latest_ns - held->earliest_ns)
        device->tightest = *sample;
}

void kj_cl_write_clocks(struct kj_writer *writer)
{
    for (struct kj_cl_device *device = devices; device; device = device->next)
        write_clock(writer, device);
}

void kj_cl_forget_devices(void)
{
    for (struct kj_cl_device *device = devices; device; device = device->next) {
        device->described = false;
        device->tightest.clock = 0;
    }
}
