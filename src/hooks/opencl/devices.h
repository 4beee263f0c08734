/* The devices that the program has opened, and their clocks. */
#pragma once

#include "hooks/opencl/api.h"
#include "record/writer.h"

struct kj_cl_device {
    struct kj_cl_device *next;
    cl_device_id handle;
    struct kj_device_info info;
    /* The stream's lock guards these two. */
    bool described;
    struct kj_clock_record tightest; /* not sent yet, unless its clock is 0 */
};

/* For a sub-device, its root. NULL if memory ran out. */
struct kj_cl_device *kj_cl_device(const struct kj_cl *cl, cl_device_id handle);

/* Release with free. NULL if the driver or the memory fails. */
char *kj_cl_device_text(const struct kj_cl *cl, cl_device_id handle, cl_device_info name);

/* The rest need the stream's lock. */
void kj_cl_describe_device(struct kj_writer *writer, struct kj_cl_device *device);
/* Of samples that lie close together, only the tightest is sent. */
void kj_cl_offer_clock(struct kj_writer *writer, struct kj_cl_device *device,
                       const struct kj_clock_record *sample);
void kj_cl_write_clocks(struct kj_writer *writer);
/* For a new stream, which has heard of none. */
void kj_cl_forget_devices(void);
