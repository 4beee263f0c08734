/* Whole objects are kept on the host, where they can be compared and leave the device's memory to
 * the program's launch. Rewinds are kept on the device, where they are quick. Either goes to the
 * other place if there is no room. */
#include "replay/opencl/snapshot.h"

#include "os/available.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK = 16 << 20, GRAIN = 256 };

#define HOST_LIMITS (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY)

const char kj_cl_mapped[] = "one of its buffers was mapped to the host";
static const char NO_ROOM[] = "neither the device nor the host has room to save its memory";
static const size_t ORIGIN[3];

static cl_int copy_out(const struct kj_cl_snapshot *snapshot, const struct kj_cl_saved *item,
                       size_t at, size_t size, struct kj_cl_copy to)
{
    const struct kj_cl *cl = snapshot->cl;
    cl_command_queue queue = snapshot->queue;
    if (to.host && item->image)
        return cl->clEnqueueReadImage(queue, item->mem, CL_TRUE, ORIGIN, item->box, 0, 0, to.host,
                                      0, NULL, NULL);
    if (to.host)
        return cl->clEnqueueReadBuffer(queue, item->mem, CL_TRUE, at, size, to.host, 0, NULL, NULL);
    cl_int status =
        item->image
            ? cl->clEnqueueCopyImageToBuffer(queue, item->mem, to.device, ORIGIN, item->box, 0, 0,
                                             NULL, NULL)
            : cl->clEnqueueCopyBuffer(queue, item->mem, to.device, at, 0, size, 0, NULL, NULL);
    return status ? status : cl->clFinish(queue);
}

/* Does not wait. */
static cl_int copy_in(const struct kj_cl *cl, cl_command_queue queue,
                      const struct kj_cl_saved *item, size_t at, size_t size,
                      struct kj_cl_copy from, cl_event *event)
{
    if (from.host && item->image)
        return cl->clEnqueueWriteImage(queue, item->mem, CL_FALSE, ORIGIN, item->box, 0, 0,
                                       from.host, 0, NULL, event);
    if (from.host)
        return cl->clEnqueueWriteBuffer(queue, item->mem, CL_FALSE, at, size, from.host, 0, NULL,
                                        event);
    if (item->image)
        return cl->clEnqueueCopyBufferToImage(queue, from.device, item->mem, 0, ORIGIN, item->box,
                                              0, NULL, event);
    return cl->clEnqueueCopyBuffer(queue, from.device, item->mem, 0, at, size, 0, NULL, event);
}

static void discard(const struct kj_cl *cl, struct kj_cl_copy *copy)
{
    free(copy->host);
    if (copy->device)
        cl->clReleaseMemObject(copy->device);
    *copy = (struct kj_cl_copy){0};
}

static cl_mem device_room(const struct kj_cl_snapshot *snapshot, size_t size)
{
    return snapshot->cl->clCreateBuffer(snapshot->context, CL_MEM_READ_WRITE, size, NULL, NULL);
}

static char *host_room(size_t size)
{
    return kj_host_has_room(size) ? malloc(size) : NULL;
}

static bool save_on_device(const struct kj_cl_snapshot *snapshot, struct kj_cl_saved *item)
{
    item->whole.device = device_room(snapshot, item->size);
    return item->whole.device && copy_out(snapshot, item, 0, item->size, item->whole) == CL_SUCCESS;
}

static size_t image_number(const struct kj_cl *cl, cl_mem image, cl_image_info name)
{
    size_t number = 0;
    cl->clGetImageInfo(image, name, sizeof number, &number, NULL);
    return number ? number : 1;
}

static void measure_image(const struct kj_cl *cl, struct kj_cl_saved *item, cl_mem_object_type type)
{
    item->image = true;
    item->box[0] = image_number(cl, item->mem, CL_IMAGE_WIDTH);
    item->box[1] = image_number(
        cl, item->mem, type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT);
    item->box[2] = image_number(
        cl, item->mem, type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH);
    item->size = item->box[0] * item->box[1] * item->box[2] *
                 image_number(cl, item->mem, CL_IMAGE_ELEMENT_SIZE);
}

#define ASK(name, into) (cl->clGetMemObjectInfo(item->mem, name, sizeof(into), &(into), NULL) == 0)

static const char *save(const struct kj_cl_snapshot *snapshot, struct kj_cl_saved *item)
{
    const struct kj_cl *cl = snapshot->cl;
    cl_mem_object_type type;
    cl_mem_flags flags;
    cl_uint maps;
    if (!item->mem || !ASK(CL_MEM_TYPE, type) || !ASK(CL_MEM_FLAGS, flags) ||
        !ASK(CL_MEM_SIZE, item->size))
        return "the driver does not describe its memory";
    if (type == CL_MEM_OBJECT_PIPE)
        return "it uses a pipe";
    if (type != CL_MEM_OBJECT_BUFFER)
        measure_image(cl, item, type);
    if (!(flags & CL_MEM_READ_ONLY) && ASK(CL_MEM_MAP_COUNT, maps) && maps)
        return kj_cl_mapped;
    /* Kernels do write to buffers marked read-only, so the mark is believed only as a last resort.
     */
    if (!(flags & HOST_LIMITS) && (item->whole.host = host_room(item->size)))
        return copy_out(snapshot, item, 0, item->size, item->whole) ? "its memory could not be read"
                                                                    : NULL;
    return flags & CL_MEM_READ_ONLY || save_on_device(snapshot, item) ? NULL : NO_ROOM;
}

const char *kj_cl_save(struct kj_cl_snapshot *snapshot, const struct kj_cl_reach *reach,
                       size_t count)
{
    if (!(snapshot->items = calloc(count + 1, sizeof *snapshot->items)))
        return NO_ROOM;
    const char *problem = NULL;
    for (; !problem && snapshot->count < count; reach++) {
        struct kj_cl_saved *item = &snapshot->items[snapshot->count++];
        item->owned = !reach->mem;
        item->mem = reach->mem
                        ? reach->mem
                        : snapshot->cl->clCreateBuffer(snapshot->context, CL_MEM_USE_HOST_PTR,
                                                       reach->shared_size, reach->shared, NULL);
        problem = save(snapshot, item);
    }
    return problem;
}

/* Finds the stretch in which the object differs from the host's copy. Images are taken whole. */
static bool compare(const struct kj_cl_snapshot *snapshot, const struct kj_cl_saved *item,
                    size_t *from, size_t *size)
{
    size_t step = item->image || item->size < CHUNK ? item->size : CHUNK, end = 0;
    size_t grain = item->image ? item->size : GRAIN;
    struct kj_cl_copy now = {.host = malloc(step)};
    bool read = now.host;
    *from = 0;
    for (size_t at = 0; read && at < item->size; at += step) {
        size_t length = item->size - at < step ? item->size - at : step;
        read = copy_out(snapshot, item, at, length, now) == CL_SUCCESS;
        for (size_t i = 0; read && i < length; i += grain) {
            size_t part = length - i < grain ? length - i : grain;
            if (memcmp(now.host + i, item->whole.host + at + i, part) != 0) {
                *from = end ? *from : at + i;
                end = at + i + part;
            }
        }
    }
    free(now.host);
    *size = end - *from;
    return read;
}

static bool keep_rewind(const struct kj_cl_snapshot *snapshot, struct kj_cl_saved *item,
                        const char *before)
{
    const struct kj_cl *cl = snapshot->cl;
    struct kj_cl_copy *rewind = &item->rewind;
    /* Some drivers find that they have no room only at the first use. */
    if ((rewind->device = device_room(snapshot, item->changed_size)) &&
        cl->clEnqueueWriteBuffer(snapshot->queue, rewind->device, CL_TRUE, 0, item->changed_size,
                                 before, 0, NULL, NULL) == CL_SUCCESS)
        return true;
    discard(cl, rewind);
    if ((rewind->host = host_room(item->changed_size)))
        memcpy(rewind->host, before, item->changed_size);
    return rewind->host;
}

static bool find_change(const struct kj_cl_snapshot *snapshot, struct kj_cl_saved *item)
{
    if (item->whole.device) {
        item->changed_size = item->size;
        item->rewind = item->whole;
        return save_on_device(snapshot, item);
    }
    if (!item->whole.host)
        return true;
    if (!compare(snapshot, item, &item->changed_at, &item->changed_size))
        return false;
    struct kj_cl_copy part = {.host = item->whole.host + item->changed_at};
    return !item->changed_size ||
           (keep_rewind(snapshot, item, part.host) &&
            copy_out(snapshot, item, item->changed_at, item->changed_size, part) == CL_SUCCESS);
}

const char *kj_cl_find_changes(struct kj_cl_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++)
        if (!find_change(snapshot, &snapshot->items[i]))
            return NO_ROOM;
    return NULL;
}

cl_int kj_cl_rewind(const struct kj_cl *cl, cl_command_queue queue, const struct kj_cl_saved *item,
                    cl_event *event)
{
    return copy_in(cl, queue, item, item->changed_at, item->changed_size, item->rewind, event);
}

/* A repeat need not write where the program's launch did, as when atomics choose the place. */
static bool restore(const struct kj_cl_snapshot *snapshot, const struct kj_cl_saved *item)
{
    struct kj_cl_copy from = item->whole;
    size_t at = 0, size = from.device ? item->size : 0;
    if (from.host && !compare(snapshot, item, &at, &size)) {
        at = 0;
        size = item->size;
    }
    if (from.host)
        from.host += at;
    return !size || (copy_in(snapshot->cl, snapshot->queue, item, at, size, from, NULL) == 0 &&
                     snapshot->cl->clFinish(snapshot->queue) == CL_SUCCESS);
}

bool kj_cl_restore(const struct kj_cl_snapshot *snapshot)
{
    bool restored = true;
    for (size_t i = 0; i < snapshot->count; i++)
        restored &= restore(snapshot, &snapshot->items[i]);
    return restored;
}

void kj_cl_snapshot_free(struct kj_cl_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++) {
        struct kj_cl_saved *item = &snapshot->items[i];
        discard(snapshot->cl, &item->whole);
        discard(snapshot->cl, &item->rewind);
        if (item->owned && item->mem)
            snapshot->cl->clReleaseMemObject(item->mem);
    }
    free(snapshot->items);
}
