#include "objects.h"

#include <stdlib.h>
#include <string.h>

struct object {
    OBJECT;
};

static void *refuse(cl_int cause, cl_int *error)
{
    if (error)
        *error = cause;
    return NULL;
}

void *fake_create(size_t size, cl_int *error)
{
    struct object *object = calloc(1, size);
    object->dispatch = &fake_dispatch;
    object->references = 1;
    if (error)
        *error = CL_SUCCESS;
    return object;
}

cl_int fake_release(void *object)
{
    if (--((struct object *)object)->references == 0)
        free(object);
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices, kj_cl_notify notify, void *data,
                           cl_int *error)
{
    cl_context context = fake_create(sizeof *context, error);
    context->count = count;
    memcpy(context->devices, devices, count * sizeof *devices);
    return context;
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   kj_cl_notify notify, void *data, cl_int *error)
{
    cl_device_id devices[8];
    cl_uint count;
    if (clGetDeviceIDs(NULL, type, 8, devices, &count) != CL_SUCCESS)
        return refuse(CL_DEVICE_NOT_FOUND, error);
    return clCreateContext(properties, count, devices, notify, data, error);
}

cl_int clGetContextInfo(cl_context context, KJ_CL_QUERY)
{
    if (name == CL_CONTEXT_DEVICES)
        return fake_answer(context->devices, context->count * sizeof(cl_device_id), capacity, value,
                           size);
    return name == CL_CONTEXT_REFERENCE_COUNT ? ANSWER(cl_uint, context->references)
                                              : CL_INVALID_VALUE;
}

cl_int clReleaseContext(cl_context context)
{
    return fake_release(context);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int *error)
{
    if (flags & CL_QUEUE_PROFILING_ENABLE && fake_number(device->settings, "profiling", 1) == 0)
        return refuse(CL_INVALID_QUEUE_PROPERTIES, error);
    cl_command_queue queue = fake_create(sizeof *queue, error);
    queue->context = context;
    queue->device = device;
    queue->flags = flags;
    return queue;
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, KJ_CL_QUERY)
{
    return name == CL_QUEUE_CONTEXT           ? ANSWER(cl_context, queue->context)
           : name == CL_QUEUE_DEVICE          ? ANSWER(cl_device_id, queue->device)
           : name == CL_QUEUE_PROPERTIES      ? ANSWER(cl_command_queue_properties, queue->flags)
           : name == CL_QUEUE_REFERENCE_COUNT ? ANSWER(cl_uint, queue->references)
                                              : CL_INVALID_VALUE;
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    return fake_release(queue);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *error)
{
    cl_device_id device = context->devices[0];
    if ((double)(device->allocated + size) > fake_number(device->settings, "memory", 1e18))
        return refuse(CL_MEM_OBJECT_ALLOCATION_FAILURE, error);
    device->allocated += size;
    cl_mem mem = fake_create(sizeof *mem + size, error);
    mem->context = context;
    mem->type = CL_MEM_OBJECT_BUFFER;
    mem->flags = flags;
    mem->size = size;
    context->references++;
    if (host)
        memcpy(mem->bytes, host, size);
    return mem;
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint size, cl_uint count,
                    const cl_pipe_properties *properties, cl_int *error)
{
    cl_mem pipe = clCreateBuffer(context, flags, (size_t)size * count, NULL, error);
    if (pipe)
        pipe->type = CL_MEM_OBJECT_PIPE;
    return pipe;
}

cl_int clGetMemObjectInfo(cl_mem mem, KJ_CL_QUERY)
{
    return name == CL_MEM_TYPE                   ? ANSWER(cl_mem_object_type, mem->type)
           : name == CL_MEM_FLAGS                ? ANSWER(cl_mem_flags, mem->flags)
           : name == CL_MEM_SIZE                 ? ANSWER(size_t, mem->size)
           : name == CL_MEM_ASSOCIATED_MEMOBJECT ? ANSWER(cl_mem, NULL)
           : name == CL_MEM_REFERENCE_COUNT      ? ANSWER(cl_uint, mem->references)
                                                 : CL_INVALID_VALUE;
}

cl_int clReleaseMemObject(cl_mem mem)
{
    mem->context->devices[0]->allocated -= mem->size;
    fake_release(mem->context);
    return fake_release(mem);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *error)
{
    size_t length = lengths && *lengths ? *lengths : strlen(*texts);
    cl_program program = fake_create(sizeof *program + length + 1, error);
    memcpy(program->source, *texts, length);
    return program;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *data)
{
    return CL_SUCCESS;
}

cl_int clGetProgramInfo(cl_program program, KJ_CL_QUERY)
{
    return name == CL_PROGRAM_SOURCE ? TEXT(program->source) : CL_INVALID_VALUE;
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, KJ_CL_QUERY)
{
    return TEXT("");
}

cl_int clReleaseProgram(cl_program program)
{
    return fake_release(program);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error)
{
    cl_kernel kernel = fake_create(sizeof *kernel + strlen(name) + 1, error);
    kernel->program = program;
    program->references++;
    memcpy(kernel->name, name, strlen(name) + 1);
    return kernel;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (value && size == sizeof kernel->length_ns)
        memcpy(&kernel->length_ns, value, size);
    if (value && index == 0 && strcmp(kernel->name, "add_one") == 0)
        kernel->counter = *(const cl_mem *)value;
    return CL_SUCCESS;
}

cl_int clGetKernelInfo(cl_kernel kernel, KJ_CL_QUERY)
{
    return name == CL_KERNEL_FUNCTION_NAME     ? TEXT(kernel->name)
           : name == CL_KERNEL_PROGRAM         ? ANSWER(cl_program, kernel->program)
           : name == CL_KERNEL_REFERENCE_COUNT ? ANSWER(cl_uint, kernel->references)
                                               : CL_INVALID_VALUE;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, KJ_CL_QUERY)
{
    return name == CL_KERNEL_WORK_GROUP_SIZE ? ANSWER(size_t, 256) : CL_INVALID_VALUE;
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    fake_release(kernel->program);
    return fake_release(kernel);
}
