/* An OpenCL 1.2 driver whose kernels only take time. Use it as an ICD, with
 * OCL_ICD_VENDORS=<build>/tests/lib/libfake-opencl.so, or link it directly, as Mali programs do.
 *
 * FAKE_OPENCL_DEVICES    Devices, split by ";", each a list of key=value split by ",":
 *                          type       gpu (the default), cpu or accelerator
 *                          name       its name
 *                          uuid       32 hex digits, given through cl_khr_device_uuid
 *                          pci        such as 0000:3b:00.0
 *                          pci_query  khr (the default), nv or amd: the extension that gives it
 *                          unified    1 if it shares the host's memory
 *                          units      compute units (4)
 *                          slowness   multiplies its kernels' time (1)
 *                          offset_s, drift_ppm   of its clock against the host's (1000, 50)
 *                          profiling  0 to refuse queues with profiling
 *                          memory     bytes of buffers that it can hold (no limit)
 *                          unit_w     drawn from the fake meter by each busy compute unit (0)
 * FAKE_OPENCL_KERNEL_US  Kernel times, such as "hot=20000,cold=500". Any other kernel takes as many
 *                        nanoseconds as the last 4-byte argument that was set, or else no time.
 * FAKE_OPENCL_KERNEL_W   What kernels draw from the fake meter (load/meter.h), such as "hot=40".
 *
 * A device runs its commands one after another. A kernel named add_one does that to the first
 * number in its first argument. */
#pragma once

#include "hooks/opencl/api.h"

#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <stdint.h>

struct _cl_device_id {
    const cl_icd_dispatch *dispatch;
    const char *settings;
    cl_event first, last; /* its unfinished commands */
    uint32_t worker_process;
    atomic_size_t allocated;
};

extern const cl_icd_dispatch fake_dispatch;

/* The value of `key` in a list of key=value, in a buffer of the caller's; or the fallback. */
const char *fake_setting(const char *list, const char *key, const char *fallback, char value[128]);
double fake_number(const char *list, const char *key, double fallback);

cl_int fake_answer(const void *answer, size_t length, size_t capacity, void *value, size_t *size);
cl_int fake_text(const char *text, size_t capacity, void *value, size_t *size);

#define ANSWER(type, answer) fake_answer(&(type){answer}, sizeof(type), capacity, value, size)
#define TEXT(text) fake_text(text, capacity, value, size)
