/* A loader of the newest kind, with a table that is short and has holes, in front of the fake
 * driver. It launches one kernel through the layer that OPENCL_LAYERS names, and ends by _exit's
 * system call so that only clDeinitLayer can send it. */
#include "fake/fake.h"
#include "program.h"

#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef cl_int init_function(cl_uint, const void *, cl_uint *, const cl_icd_dispatch **, void *);

int main(int count, char **words)
{
    enum { ENTRIES = offsetof(cl_icd_dispatch, clEnqueueMarker) / sizeof(void *) };
    cl_icd_dispatch holed = fake_dispatch;
    if (count > 1 && strcmp(words[1], "untimed") == 0)
        holed.clGetEventProfilingInfo = NULL;
    void **target = memcpy(malloc(ENTRIES * sizeof *target), &holed, ENTRIES * sizeof *target);

    void *layer = dlopen(getenv("OPENCL_LAYERS"), RTLD_NOW);
    cl_uint version = 0, entries = 0;
    const cl_icd_dispatch *cl;
    CHECK(((cl_int(*)(KJ_CL_QUERY))dlsym(layer, "clGetLayerInfo"))(0x4240, 4, &version, NULL));
    init_function *init = dlsym(layer, "clInitLayerWithProperties");
    CHECK(init(ENTRIES, target, &entries, &cl, NULL));
    free(target);
    if (version != 100 || entries != ENTRIES || cl->clEnqueueMapImage)
        return 1;

    find_device();
    build("");
    cl_command_queue queue = cl->clCreateCommandQueue(context, device, 0, NULL);
    CHECK(cl->clEnqueueNDRangeKernel(queue, new_kernel("first"), 1, NULL, &(size_t){1}, NULL, 0,
                                     NULL, NULL));
    CHECK(cl->clFinish(queue));
    CHECK(((cl_int(*)(void))dlsym(layer, "clDeinitLayer"))());
    dlclose(layer);
    return (int)syscall(SYS_exit_group, 0);
}
