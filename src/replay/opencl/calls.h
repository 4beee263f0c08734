/* What the replaying build of the hook adds to the lists in hooks/opencl/api.h. */
#pragma once

typedef void(CL_CALLBACK *kj_cl_event_notify)(cl_event, cl_int, void *);

/* clang-format off */

/* Y(X, result, name, parameters before the error, arguments) */
#define KJ_CL_MEMORY_MAKERS(Y, X) \
    Y(X, cl_mem, clCreateBuffer, (cl_context context, cl_mem_flags flags, size_t size, void *host), \
      (context, flags, size, host)) \
    Y(X, cl_mem, clCreateBufferWithProperties, (cl_context context, const cl_mem_properties *list, cl_mem_flags flags, \
      size_t size, void *host), (context, list, flags, size, host)) \
    Y(X, cl_mem, clCreateSubBuffer, (cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void *part), \
      (parent, flags, type, part)) \
    Y(X, cl_mem, clCreateImage, (cl_context context, cl_mem_flags flags, const cl_image_format *format, \
      const cl_image_desc *shape, void *host), (context, flags, format, shape, host)) \
    Y(X, cl_mem, clCreateImageWithProperties, (cl_context context, const cl_mem_properties *list, cl_mem_flags flags, \
      const cl_image_format *format, const cl_image_desc *shape, void *host), (context, list, flags, format, shape, host)) \
    Y(X, cl_mem, clCreateImage2D, (cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width, \
      size_t height, size_t row, void *host), (context, flags, format, width, height, row, host)) \
    Y(X, cl_mem, clCreateImage3D, (cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width, \
      size_t height, size_t depth, size_t row, size_t slice, void *host), \
      (context, flags, format, width, height, depth, row, slice, host)) \
    Y(X, cl_mem, clCreatePipe, (cl_context context, cl_mem_flags flags, cl_uint size, cl_uint count, \
      const cl_pipe_properties *list), (context, flags, size, count, list))

#define KJ_CL_SAMPLER_MAKERS(Y, X) \
    Y(X, cl_sampler, clCreateSampler, (cl_context context, cl_bool normal, cl_addressing_mode edge, cl_filter_mode filter), \
      (context, normal, edge, filter)) \
    Y(X, cl_sampler, clCreateSamplerWithProperties, (cl_context context, const cl_sampler_properties *list), (context, list))

#define KJ_CL_MAKER(X, result, name, parameters, arguments) \
    X(result, name, (KJ_LIST parameters, cl_int *error), (KJ_LIST arguments, error))

/* Commands that may write memory but are not traced: Y(X, name, parameters, arguments). */
#define KJ_CL_UNMAPS(Y, X) \
    Y(X, clEnqueueUnmapMemObject, (cl_mem mem, void *host), (mem, host), ) \
    Y(X, clEnqueueSVMUnmap, (void *host), (host), )

#define KJ_CL_REPLAY_CORE(X) \
    KJ_CL_MEMORY_MAKERS(KJ_CL_MAKER, X) \
    KJ_CL_SAMPLER_MAKERS(KJ_CL_MAKER, X) \
    KJ_CL_UNMAPS(KJ_CL_COMMAND, X) \
    KJ_CL_MAKER(X, cl_kernel, clCreateKernel, (cl_program program, const char *name), (program, name)) \
    KJ_CL_MAKER(X, cl_kernel, clCloneKernel, (cl_kernel kernel), (kernel)) \
    KJ_CL_MAKER(X, cl_event, clCreateUserEvent, (cl_context context), (context)) \
    X(cl_int, clCreateKernelsInProgram, (cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *count), \
      (program, capacity, kernels, count)) \
    X(void *, clSVMAlloc, (cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment), \
      (context, flags, size, alignment)) \
    X(cl_int, clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value), (kernel, index, size, value)) \
    X(cl_int, clSetKernelArgSVMPointer, (cl_kernel kernel, cl_uint index, const void *at), (kernel, index, at)) \
    X(cl_int, clSetKernelExecInfo, (cl_kernel kernel, cl_uint name, size_t size, const void *value), (kernel, name, size, value)) \
    X(cl_int, clSetUserEventStatus, (cl_event event, cl_int status), (event, status)) \
    X(cl_int, clSetEventCallback, (cl_event event, cl_int status, kj_cl_event_notify notify, void *data), \
      (event, status, notify, data))

#define KJ_CL_REPLAY_EXTENSIONS(X) \
    X(cl_int, clSetKernelArgMemPointerINTEL, (cl_kernel kernel, cl_uint index, const void *at), (kernel, index, at)) \
    X(cl_int, clSetKernelArgSVMPointerARM, (cl_kernel kernel, cl_uint index, const void *at), (kernel, index, at))

#define KJ_CL_REPLAY_CALLED(X) \
    X(clCreateSubDevices) X(clEnqueueMarker) X(clFinish) X(clFlush) \
    X(clGetKernelWorkGroupInfo) X(clGetMemObjectInfo) X(clGetProgramBuildInfo) X(clGetProgramInfo) \
    X(clReleaseDevice) X(clWaitForEvents)

/* clang-format on */
