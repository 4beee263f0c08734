/* The part of OpenCL that the hook wraps or calls, as lists from which the code of every route is
 * made. A wrapped function clName is handled by kj_clName. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <stdbool.h>

#define KJ_EXPORT __attribute__((visibility("default")))
#define KJ_LIST(...) __VA_ARGS__

typedef void(CL_CALLBACK *kj_cl_notify)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *kj_cl_native)(void *);

#define KJ_CL_WAITS cl_uint wait_count, const cl_event *waits, cl_event *event
#define KJ_CL_QUERY cl_uint name, size_t capacity, void *value, size_t *size

/* `bench` loads a second build of the hook, so that `run` pays nothing for replaying. */
#ifdef KJ_CL_REPLAY
#include "replay/opencl/calls.h"
#else
#define KJ_CL_REPLAY_CORE(X)
#define KJ_CL_REPLAY_EXTENSIONS(X)
#define KJ_CL_REPLAY_CALLED(X)
#endif

/* clang-format off */

/* Commands that move memory: Y(X, name, own parameters, own arguments, row, bytes). */
#define KJ_CL_TRANSFERS(Y, X) \
    Y(X, clEnqueueReadBuffer, (cl_mem mem, cl_bool block, size_t at, size_t size, void *host), \
      (mem, block, at, size, host), "copy from device", size) \
    Y(X, clEnqueueWriteBuffer, (cl_mem mem, cl_bool block, size_t at, size_t size, const void *host), \
      (mem, block, at, size, host), "copy to device", size) \
    Y(X, clEnqueueCopyBuffer, (cl_mem from, cl_mem to, size_t from_at, size_t to_at, size_t size), \
      (from, to, from_at, to_at, size), "copy on device", size) \
    Y(X, clEnqueueFillBuffer, (cl_mem mem, const void *pattern, size_t period, size_t at, size_t size), \
      (mem, pattern, period, at, size), "fill", size) \
    Y(X, clEnqueueReadBufferRect, (cl_mem mem, cl_bool block, const size_t *at, const size_t *host_at, \
      const size_t *box, size_t row, size_t slice, size_t host_row, size_t host_slice, void *host), \
      (mem, block, at, host_at, box, row, slice, host_row, host_slice, host), "copy from device", kj_cl_volume(box, 3)) \
    Y(X, clEnqueueWriteBufferRect, (cl_mem mem, cl_bool block, const size_t *at, const size_t *host_at, \
      const size_t *box, size_t row, size_t slice, size_t host_row, size_t host_slice, const void *host), \
      (mem, block, at, host_at, box, row, slice, host_row, host_slice, host), "copy to device", kj_cl_volume(box, 3)) \
    Y(X, clEnqueueCopyBufferRect, (cl_mem from, cl_mem to, const size_t *from_at, const size_t *to_at, \
      const size_t *box, size_t from_row, size_t from_slice, size_t to_row, size_t to_slice), \
      (from, to, from_at, to_at, box, from_row, from_slice, to_row, to_slice), "copy on device", kj_cl_volume(box, 3)) \
    Y(X, clEnqueueReadImage, (cl_mem mem, cl_bool block, const size_t *at, const size_t *box, size_t row, \
      size_t slice, void *host), (mem, block, at, box, row, slice, host), "copy from device", image_bytes(cl, mem, box)) \
    Y(X, clEnqueueWriteImage, (cl_mem mem, cl_bool block, const size_t *at, const size_t *box, size_t row, \
      size_t slice, const void *host), (mem, block, at, box, row, slice, host), "copy to device", image_bytes(cl, mem, box)) \
    Y(X, clEnqueueCopyImage, (cl_mem from, cl_mem to, const size_t *from_at, const size_t *to_at, const size_t *box), \
      (from, to, from_at, to_at, box), "copy on device", image_bytes(cl, from, box)) \
    Y(X, clEnqueueCopyImageToBuffer, (cl_mem from, cl_mem to, const size_t *from_at, const size_t *box, size_t to_at), \
      (from, to, from_at, box, to_at), "copy on device", image_bytes(cl, from, box)) \
    Y(X, clEnqueueCopyBufferToImage, (cl_mem from, cl_mem to, size_t from_at, const size_t *to_at, const size_t *box), \
      (from, to, from_at, to_at, box), "copy on device", image_bytes(cl, to, box)) \
    Y(X, clEnqueueFillImage, (cl_mem mem, const void *colour, const size_t *at, const size_t *box), \
      (mem, colour, at, box), "fill", image_bytes(cl, mem, box)) \
    Y(X, clEnqueueMigrateMemObjects, (cl_uint count, const cl_mem *mems, cl_mem_migration_flags flags), \
      (count, mems, flags), "migrate", 0) \
    Y(X, clEnqueueSVMMemcpy, (cl_bool block, void *to, const void *from, size_t size), \
      (block, to, from, size), "copy shared memory", size) \
    Y(X, clEnqueueSVMMemFill, (void *to, const void *pattern, size_t period, size_t size), \
      (to, pattern, period, size), "fill", size) \
    Y(X, clEnqueueSVMMap, (cl_bool block, cl_map_flags flags, void *at, size_t size), \
      (block, flags, at, size), "map", size) \
    Y(X, clEnqueueSVMMigrateMem, (cl_uint count, const void **at, const size_t *sizes, cl_mem_migration_flags flags), \
      (count, at, sizes, flags), "migrate", 0)

#define KJ_CL_EXTENSION_TRANSFERS(Y, X) \
    Y(X, clEnqueueMemcpyINTEL, (cl_bool block, void *to, const void *from, size_t size), \
      (block, to, from, size), "copy shared memory", size) \
    Y(X, clEnqueueMemFillINTEL, (void *to, const void *pattern, size_t period, size_t size), \
      (to, pattern, period, size), "fill", size)

#define KJ_CL_COMMAND(X, name, parameters, arguments, ...) \
    X(cl_int, name, (cl_command_queue queue, KJ_LIST parameters, KJ_CL_WAITS), \
      (queue, KJ_LIST arguments, wait_count, waits, event))

/* Wrapped functions that libraries export: X(result, name, parameters, arguments). */
#define KJ_CL_CORE(X) \
    KJ_CL_REPLAY_CORE(X) \
    KJ_CL_TRANSFERS(KJ_CL_COMMAND, X) \
    KJ_CL_COMMAND(X, clEnqueueNDRangeKernel, (cl_kernel kernel, cl_uint dimensions, const size_t *offset, \
      const size_t *global, const size_t *local), (kernel, dimensions, offset, global, local), ) \
    KJ_CL_COMMAND(X, clEnqueueTask, (cl_kernel kernel), (kernel), ) \
    KJ_CL_COMMAND(X, clEnqueueNativeKernel, (kj_cl_native run, void *block, size_t size, cl_uint count, \
      const cl_mem *mems, const void **places), (run, block, size, count, mems, places), ) \
    X(void *, clEnqueueMapBuffer, (cl_command_queue queue, cl_mem mem, cl_bool block, cl_map_flags flags, size_t at, \
      size_t size, KJ_CL_WAITS, cl_int *error), (queue, mem, block, flags, at, size, wait_count, waits, event, error)) \
    X(void *, clEnqueueMapImage, (cl_command_queue queue, cl_mem mem, cl_bool block, cl_map_flags flags, \
      const size_t *at, const size_t *box, size_t *row, size_t *slice, KJ_CL_WAITS, cl_int *error), \
      (queue, mem, block, flags, at, box, row, slice, wait_count, waits, event, error)) \
    X(cl_context, clCreateContext, (const cl_context_properties *properties, cl_uint count, const cl_device_id *devices, \
      kj_cl_notify notify, void *data, cl_int *error), (properties, count, devices, notify, data, error)) \
    X(cl_context, clCreateContextFromType, (const cl_context_properties *properties, cl_device_type type, \
      kj_cl_notify notify, void *data, cl_int *error), (properties, type, notify, data, error)) \
    X(cl_command_queue, clCreateCommandQueue, (cl_context context, cl_device_id device, \
      cl_command_queue_properties flags, cl_int *error), (context, device, flags, error)) \
    X(cl_command_queue, clCreateCommandQueueWithProperties, (cl_context context, cl_device_id device, \
      const cl_queue_properties *list, cl_int *error), (context, device, list, error)) \
    X(cl_int, clGetCommandQueueInfo, (cl_command_queue queue, KJ_CL_QUERY), (queue, name, capacity, value, size)) \
    X(cl_int, clGetContextInfo, (cl_context context, KJ_CL_QUERY), (context, name, capacity, value, size)) \
    X(cl_int, clGetEventInfo, (cl_event event, KJ_CL_QUERY), (event, name, capacity, value, size)) \
    X(cl_int, clGetEventProfilingInfo, (cl_event event, KJ_CL_QUERY), (event, name, capacity, value, size)) \
    X(cl_int, clReleaseCommandQueue, (cl_command_queue queue), (queue)) \
    X(cl_int, clReleaseContext, (cl_context context), (context)) \
    X(cl_int, clReleaseKernel, (cl_kernel kernel), (kernel)) \
    X(cl_int, clReleaseMemObject, (cl_mem mem), (mem)) \
    X(void *, clGetExtensionFunctionAddress, (const char *name), (name)) \
    X(void *, clGetExtensionFunctionAddressForPlatform, (cl_platform_id platform, const char *name), (platform, name))

/* Wrapped functions whose addresses programs ask the driver for. */
#define KJ_CL_EXTENSIONS(X) \
    KJ_CL_REPLAY_EXTENSIONS(X) \
    KJ_CL_EXTENSION_TRANSFERS(KJ_CL_COMMAND, X) \
    X(cl_command_queue, clCreateCommandQueueWithPropertiesKHR, (cl_context context, cl_device_id device, \
      const cl_queue_properties *list, cl_int *error), (context, device, list, error)) \
    X(cl_int, clEnqueueCommandBufferKHR, (cl_uint count, cl_command_queue *queues, void *buffer, KJ_CL_WAITS), \
      (count, queues, buffer, wait_count, waits, event))

#define KJ_CL_WRAPPED(X) KJ_CL_CORE(X) KJ_CL_EXTENSIONS(X)

/* Called, but not wrapped. */
#define KJ_CL_CALLED(X) \
    KJ_CL_REPLAY_CALLED(X) \
    X(clGetDeviceInfo) X(clGetImageInfo) X(clGetKernelInfo) X(clRetainEvent) X(clReleaseEvent)

#define KJ_CL_WRAPPED_FIELD(result, name, parameters, arguments) result (CL_API_CALL *(name))(KJ_LIST parameters);
#define KJ_CL_CALLED_FIELD(name) __typeof__(name) *(name);

/* A route: the functions that lie behind the hook on one way into it. Any may be NULL, except
 * that a route which lacks one that tracing needs is passive. */
struct kj_cl {
    KJ_CL_WRAPPED(KJ_CL_WRAPPED_FIELD)
    KJ_CL_CALLED(KJ_CL_CALLED_FIELD)
    bool passive; /* calls go straight through */
};

#define KJ_CL_DECLARE(result, name, parameters, arguments) \
    result kj_##name(const struct kj_cl *cl, KJ_LIST parameters); \
    result kj_enter_##name(const struct kj_cl *cl, KJ_LIST parameters);
KJ_CL_WRAPPED(KJ_CL_DECLARE)

/* clang-format on */
