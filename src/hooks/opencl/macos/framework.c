/* The route for programs that link or open OpenCL.framework. */
#include "hooks/opencl/macos/interpose.h"
#include "hooks/opencl/routes.h"
#include "os/memory.h"

#include <pthread.h>
#include <string.h>

/* clang-format off */

/* The wrapped functions that OpenCL 1.2 has. */
#define IN_FRAMEWORK(X) \
    X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer) \
    X(clEnqueueReadBufferRect) X(clEnqueueWriteBufferRect) X(clEnqueueCopyBufferRect) \
    X(clEnqueueReadImage) X(clEnqueueWriteImage) X(clEnqueueCopyImage) X(clEnqueueFillImage) \
    X(clEnqueueCopyImageToBuffer) X(clEnqueueCopyBufferToImage) X(clEnqueueMigrateMemObjects) \
    X(clEnqueueNDRangeKernel) X(clEnqueueTask) X(clEnqueueNativeKernel) X(clEnqueueMapBuffer) \
    X(clEnqueueMapImage) X(clCreateContext) X(clCreateContextFromType) X(clCreateCommandQueue) \
    X(clGetCommandQueueInfo) X(clGetContextInfo) X(clGetEventInfo) X(clGetEventProfilingInfo) \
    X(clReleaseCommandQueue) X(clReleaseContext) X(clReleaseKernel) X(clReleaseMemObject) \
    X(clGetExtensionFunctionAddress) X(clGetExtensionFunctionAddressForPlatform)

/* clang-format on */

#define ORIGINAL(name) {#name, (void *)(name)},
static const struct {
    const char *name;
    void *address;
} originals[] = {IN_FRAMEWORK(ORIGINAL) KJ_CL_CALLED(ORIGINAL)};

static void *find(__attribute__((unused)) void *source, const char *name)
{
    for (size_t i = 0; i < KJ_COUNT(originals); i++)
        if (strcmp(name, originals[i].name) == 0)
            return originals[i].address;
    return NULL;
}

#define PASS(name) .name = (name),
static const struct kj_cl untraced = {IN_FRAMEWORK(PASS).passive = true};
static const struct kj_cl *route;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void add_route(void)
{
    route = kj_cl_route(find, NULL);
}

#define REPLACEMENT(result, name, parameters, arguments)                                           \
    __attribute__((unused)) static result replace_##name(KJ_LIST parameters)                       \
    {                                                                                              \
        pthread_once(&once, add_route);                                                            \
        return kj_enter_##name(route ? route : &untraced, KJ_LIST arguments);                      \
    }
KJ_CL_CORE(REPLACEMENT)

#define INTERPOSE(name) KJ_INTERPOSE(replace_##name, name)
IN_FRAMEWORK(INTERPOSE)
