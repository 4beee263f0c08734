/* Kernels that a careless replay would spoil. Each word of the command line names one, which is
 * launched many times, and then a digest of the results is printed. */
#include "program.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { COUNT = 4096, BYTES = COUNT * 4, SIDE = 64, LAUNCHES = 40 };

static const char SOURCE[] =
    "#define I get_global_id(0)\n"
    "kernel void add_one(global uint *a) { a[I] = a[I] * 3 + 1; } // printf(\"no\");\n"
    "kernel void append(global uint *list, global uint *length, ulong step) {\n"
    "    if (I == 0) list[atomic_inc(length)] = step; }\n"
    "kernel void overlap(global uint *part, global uint *whole) { part[I] += whole[I] + 1; }\n"
    "kernel void blur(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {\n"
    "    int2 at = (int2)(I % 64, I / 64);\n"
    "    write_imageui(to, at, read_imageui(from, sampler, at + 1) + (uint)I); }\n"
    "kernel void talk(void) { if (I == 0) printf(\"hello\\n\"); }\n";

static cl_command_queue queue;

static cl_mem new_buffer(cl_mem_flags flags)
{
    static cl_uint zeros[COUNT];
    return CL(clCreateBuffer)(context, flags | CL_MEM_COPY_HOST_PTR, BYTES, zeros, NULL);
}

static cl_kernel kernel_on(const char *name, cl_mem first, cl_mem second)
{
    cl_kernel kernel = new_kernel(name);
    if (first)
        CHECK(CL(clSetKernelArg)(kernel, 0, sizeof first, &first));
    if (second)
        CHECK(CL(clSetKernelArg)(kernel, 1, sizeof second, &second));
    return kernel;
}

static void launch(cl_command_queue on, cl_kernel kernel, size_t size, cl_event gate)
{
    CHECK(CL(clEnqueueNDRangeKernel)(on, kernel, 1, NULL, &size, &(size_t){64}, gate != NULL,
                                     gate ? &gate : NULL, NULL));
}

static void launch_often(cl_kernel kernel, size_t size)
{
    for (int i = 0; i < LAUNCHES; i++) {
        launch(queue, kernel, size, NULL);
        CHECK(CL(clFinish)(queue));
    }
}

static void print_digest(const cl_uint *values)
{
    cl_ulong digest = 0;
    for (int i = 0; i < COUNT; i++)
        digest = digest * 1000003 + values[i];
    printf("%llx\n", (unsigned long long)digest);
}

static void print_buffer(cl_mem mem)
{
    cl_uint values[COUNT];
    cl_mem readable = new_buffer(0);
    CHECK(CL(clEnqueueCopyBuffer)(queue, mem, readable, 0, 0, BYTES, 0, NULL, NULL));
    CHECK(CL(clEnqueueReadBuffer)(queue, readable, CL_TRUE, 0, BYTES, values, 0, NULL, NULL));
    CHECK(CL(clReleaseMemObject)(readable));
    print_digest(values);
}

static void update(cl_mem_flags flags)
{
    cl_mem mem = new_buffer(flags);
    launch_often(kernel_on("add_one", mem, NULL), COUNT);
    print_buffer(mem);
}

static void in_place(void)
{
    update(0);
}

static void hidden_from_host(void)
{
    update(CL_MEM_HOST_NO_ACCESS);
}

static void wrongly_read_only(void)
{
    update(CL_MEM_READ_ONLY);
}

/* The spare buffer takes the room that a replay would like. */
static void crowded(void)
{
    cl_mem mem = new_buffer(0), spare = new_buffer(0);
    launch_often(kernel_on("add_one", mem, NULL), COUNT);
    CHECK(CL(clReleaseMemObject)(spare));
    print_buffer(mem);
}

/* A counter that ran away would write outside the list. */
static void append(void)
{
    cl_mem list = new_buffer(0), length = new_buffer(0);
    cl_kernel kernel = kernel_on("append", list, length);
    CHECK(CL(clSetKernelArg)(kernel, 2, sizeof(cl_ulong), &(cl_ulong){0x10000007}));
    launch_often(kernel, 64);
    print_buffer(list);
    print_buffer(length);
}

static void overlap(void)
{
    cl_mem whole = new_buffer(0);
    cl_mem part = CL(clCreateSubBuffer)(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                        &(cl_buffer_region){BYTES / 2, BYTES / 2}, NULL);
    launch_often(kernel_on("overlap", part, whole), COUNT / 2);
    print_buffer(whole);
}

static void images(void)
{
    static cl_uint pixels[COUNT];
    cl_mem pair[2];
    for (int i = 0; i < 2; i++)
        pair[i] = CL(clCreateImage)(
            context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
            &(cl_image_desc){
                .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE},
            pixels, NULL);
    cl_sampler sampler =
        CL(clCreateSampler)(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    for (int i = 0; i < LAUNCHES; i++) {
        cl_kernel kernel = kernel_on("blur", pair[i % 2], pair[1 - i % 2]);
        CHECK(CL(clSetKernelArg)(kernel, 2, sizeof sampler, &sampler));
        launch(queue, kernel, COUNT, NULL);
        CHECK(CL(clReleaseKernel)(kernel));
    }
    CHECK(CL(clEnqueueReadImage)(queue, pair[0], CL_TRUE, (size_t[3]){0}, (size_t[]){SIDE, SIDE, 1},
                                 0, 0, pixels, 0, NULL, NULL));
    print_digest(pixels);
}

static void use_shared(cl_svm_mem_flags flags, bool indirect)
{
    cl_uint *values = CL(clSVMAlloc)(context, CL_MEM_READ_WRITE | flags, BYTES, 0), copy[COUNT];
    CHECK(CL(clEnqueueSVMMemFill)(queue, values, "", 1, BYTES, 0, NULL, NULL));
    cl_kernel kernel = new_kernel("add_one");
    CHECK(CL(clSetKernelArgSVMPointer)(kernel, 0, values + COUNT / 2));
    if (indirect)
        CHECK(
            CL(clSetKernelExecInfo)(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof values, &values));
    launch_often(kernel, COUNT / 2);
    CHECK(CL(clEnqueueSVMMemcpy)(queue, CL_TRUE, copy, values, BYTES, 0, NULL, NULL));
    print_digest(copy);
}

static void shared(void)
{
    use_shared(0, false);
}

static void finely_shared(void)
{
    use_shared(CL_MEM_SVM_FINE_GRAIN_BUFFER, false);
}

static void indirectly_shared(void)
{
    use_shared(0, true);
}

static void talk(void)
{
    launch_often(new_kernel("talk"), 64);
}

static void through_pipe(void)
{
    cl_mem ends = CL(clCreatePipe)(context, 0, 4, 16, NULL, NULL);
    launch_often(kernel_on("append", ends, NULL), 64);
    CHECK(CL(clReleaseMemObject)(ends));
}

static void with_queue(void)
{
    launch_often(kernel_on("parent", (cl_mem)queue, NULL), 64);
}

static void mapped(void)
{
    cl_mem mem = new_buffer(0);
    void *end = CL(clEnqueueMapBuffer)(queue, mem, CL_TRUE, CL_MAP_WRITE, BYTES - 4, 4, 0, NULL,
                                       NULL, NULL);
    launch_often(kernel_on("add_one", mem, NULL), COUNT / 2);
    CHECK(CL(clEnqueueUnmapMemObject)(queue, mem, end, 0, NULL, NULL));
    print_buffer(mem);
}

static void gated(void)
{
    cl_mem mem = new_buffer(0);
    cl_kernel kernel = kernel_on("add_one", mem, NULL);
    cl_event gate = CL(clCreateUserEvent)(context, NULL);
    for (int i = 0; i < LAUNCHES; i++)
        launch(queue, kernel, COUNT, i ? NULL : gate);
    CHECK(CL(clSetUserEventStatus)(gate, CL_COMPLETE));
    print_buffer(mem);
}

static void *launch_unwaited(void *mem)
{
    cl_kernel kernel = kernel_on("add_one", mem, NULL);
    for (int i = 0; i < 10 * LAUNCHES; i++) {
        launch(queue, kernel, COUNT, NULL);
        usleep(100);
    }
    return NULL;
}

/* All threads change one buffer through one queue. */
static void threads(void)
{
    cl_mem mem = new_buffer(0);
    pthread_t running[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&running[i], NULL, launch_unwaited, mem);
    for (int i = 0; i < 4; i++)
        pthread_join(running[i], NULL);
    print_buffer(mem);
}

static atomic_int called_back;

static void CL_CALLBACK launch_again(cl_event event, cl_int status, void *kernel)
{
    (void)event, (void)status;
    launch(queue, kernel, COUNT, NULL);
    called_back++;
}

static void callbacks(void)
{
    cl_mem mem = new_buffer(0);
    cl_kernel own = kernel_on("add_one", mem, NULL), theirs = kernel_on("add_one", mem, NULL);
    for (int i = 0; i < LAUNCHES; i++) {
        cl_event event;
        CHECK(CL(clEnqueueMarkerWithWaitList)(queue, 0, NULL, &event));
        CHECK(CL(clSetEventCallback)(event, CL_COMPLETE, launch_again, theirs));
        CHECK(CL(clReleaseEvent)(event));
        launch(queue, own, COUNT, NULL);
        CHECK(CL(clFlush)(queue));
        while (called_back <= i)
            usleep(100);
    }
    print_buffer(mem);
}

static void use_all_devices(void)
{
    context = CL(clCreateContextFromType)(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL);
    program = CL(clCreateProgramWithSource)(context, 1, &(const char *){SOURCE}, NULL, NULL);
    CHECK(CL(clBuildProgram)(program, 0, NULL, "", NULL, NULL));
    queue = new_queue(0);
}

static void reload_as_binary(const char *source)
{
    build(source);
    queue = new_queue(0);
    size_t size;
    CHECK(CL(clGetProgramInfo)(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    CHECK(CL(clGetProgramInfo)(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    program = CL(clCreateProgramWithBinary)(context, 1, &device, &size,
                                            (const unsigned char **)&binary, NULL, NULL);
    CHECK(CL(clBuildProgram)(program, 1, &device, "", NULL, NULL));
    free(binary);
}

static void quiet_binary(void)
{
    reload_as_binary("kernel void add_one(global uint *a) { a[get_global_id(0)]++; }");
    in_place();
}

static void talking_binary(void)
{
    reload_as_binary("kernel void talk(void) { if (!get_global_id(0)) printf(\"hi\\n\"); }");
    talk();
}

int main(int count, char **words)
{
    static const struct scenario scenarios[] = {
        {"all-devices", use_all_devices},
        {"in-place", in_place},
        {"hidden-from-host", hidden_from_host},
        {"wrongly-read-only", wrongly_read_only},
        {"crowded", crowded},
        {"append", append},
        {"overlap", overlap},
        {"images", images},
        {"shared", shared},
        {"finely-shared", finely_shared},
        {"indirectly-shared", indirectly_shared},
        {"talk", talk},
        {"quiet-binary", quiet_binary},
        {"talking-binary", talking_binary},
        {"pipe", through_pipe},
        {"queue", with_queue},
        {"mapped", mapped},
        {"gated", gated},
        {"threads", threads},
        {"callbacks", callbacks},
        {0},
    };
    find_device();
    build(SOURCE);
    queue = new_queue(0);
    return count > 1 ? run_scenarios(scenarios, words + 1) : 2;
}
