/* Things that OpenCL programs do. Each word of the command line names one. */
#include "program.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char SOURCE[] = "kernel void first(void) {} kernel void second(void) {}";

static cl_command_queue queue;
static cl_kernel first;

static void launch(cl_command_queue on, cl_kernel kernel, size_t size, cl_event *event)
{
    CHECK(CL(clEnqueueNDRangeKernel)(on, kernel, 1, NULL, &size, &(size_t){1}, 0, NULL, event));
}

static void open_device(void)
{
    if (!device)
        find_device();
    build(SOURCE);
    queue = new_queue(0);
    first = new_kernel("first");
}

static void one(void)
{
    launch(queue, first, 1, NULL);
    CHECK(CL(clFinish)(queue));
}

static void mixed(void)
{
    char bytes[256] = {0};
    cl_mem a = CL(clCreateBuffer)(context, 0, sizeof bytes, NULL, NULL);
    cl_mem b = CL(clCreateBuffer)(context, 0, sizeof bytes, NULL, NULL);
    CHECK(CL(clEnqueueWriteBuffer)(queue, a, CL_FALSE, 0, sizeof bytes, bytes, 0, NULL, NULL));
    CHECK(CL(clEnqueueFillBuffer)(queue, b, "x", 1, 0, sizeof bytes, 0, NULL, NULL));
    CHECK(CL(clEnqueueCopyBuffer)(queue, a, b, 0, 0, 16, 0, NULL, NULL));
    /* Released kernels hand their addresses on to others. */
    for (int i = 0; i < 300; i++) {
        cl_kernel kernel = new_kernel(i % 3 ? "first" : "second");
        launch(queue, kernel, 1, NULL);
        CHECK(CL(clReleaseKernel)(kernel));
    }
    CHECK(CL(clEnqueueTask)(queue, first, 0, NULL, NULL));
    if (CL(clEnqueueNDRangeKernel)(queue, first, 9, NULL, &(size_t){1}, NULL, 0, NULL, NULL) == 0)
        abort();
    CHECK(CL(clEnqueueReadBuffer)(queue, b, CL_TRUE, 0, sizeof bytes, bytes, 0, NULL, NULL));
    CHECK(CL(clReleaseMemObject)(a));
    CHECK(CL(clReleaseMemObject)(b));
}

/* Queue and event properties, as the program sees them. */
static void show(cl_command_queue shown)
{
    cl_ulong values[8] = {0}, time;
    size_t size = 0;
    CHECK(CL(clGetCommandQueueInfo)(shown, CL_QUEUE_PROPERTIES, sizeof *values, values, NULL));
    printf("flags %d,", (int)values[0]);
    cl_int status =
        CL(clGetCommandQueueInfo)(shown, CL_QUEUE_PROPERTIES_ARRAY, sizeof values, values, &size);
    for (size_t i = 0; status == CL_SUCCESS && i < size / sizeof *values; i++)
        printf(" %d", (int)values[i]);
    cl_event event;
    launch(shown, first, 1, &event);
    CHECK(CL(clFinish)(shown));
    usleep(20000); /* the driver lets go of its own references a little later */
    cl_uint counts[3];
    CHECK(CL(clGetEventInfo)(event, CL_EVENT_REFERENCE_COUNT, 4, &counts[0], NULL));
    printf(" list %d, times %d,", status,
           CL(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    CHECK(CL(clReleaseEvent)(event));
    launch(shown, first, 1, NULL);
    CHECK(CL(clFinish)(shown));
    usleep(20000);
    CHECK(CL(clGetCommandQueueInfo)(shown, CL_QUEUE_REFERENCE_COUNT, 4, &counts[1], NULL));
    CHECK(CL(clReleaseCommandQueue)(shown));
    CHECK(CL(clGetContextInfo)(context, CL_CONTEXT_REFERENCE_COUNT, 4, &counts[2], NULL));
    printf(" references %u %u %u\n", counts[0], counts[1], counts[2]);
}

static void look(void)
{
    for (int i = 0; i < 4; i++)
        show(new_queue(i % 2 ? CL_QUEUE_PROFILING_ENABLE : 0));
}

static void *launch_many(void *shared)
{
    cl_command_queue on = shared ? shared : new_queue(0);
    cl_kernel kernel = new_kernel("second");
    for (int i = 1; i <= 2500; i++) {
        cl_event event;
        launch(on, kernel, 1, i % 7 ? NULL : &event);
        if (i % 7 == 0)
            CHECK(CL(clReleaseEvent)(event));
        if (i % 1250 == 0)
            CHECK(CL(clFinish)(on));
    }
    CHECK(CL(clReleaseKernel)(kernel));
    if (!shared)
        CHECK(CL(clReleaseCommandQueue)(on));
    return NULL;
}

static void threads(void)
{
    pthread_t running[8];
    for (int i = 0; i < 8; i++)
        pthread_create(&running[i], NULL, launch_many, i % 2 ? queue : NULL);
    for (int i = 0; i < 8; i++)
        pthread_join(running[i], NULL);
}

static void sizes(void)
{
    for (size_t size = 1; size <= 20000; size++)
        launch(queue, first, size, NULL);
    CHECK(CL(clFinish)(queue));
}

static void names(void)
{
    for (int i = 0; i < 30000; i++) {
        char name[16];
        snprintf(name, sizeof name, "k%d", i % 10000);
        cl_kernel kernel = new_kernel(name);
        launch(queue, kernel, 1, NULL);
        CHECK(CL(clReleaseKernel)(kernel));
    }
    CHECK(CL(clFinish)(queue));
}

static void wait_for(pid_t child)
{
    int status;
    if (waitpid(child, &status, 0) != child || status != 0)
        abort();
}

static void forks(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    wait_for(child);
    if ((child = fork()) == 0)
        execlp("true", "true", NULL);
    wait_for(child);
}

/* The child runs the rest of the words, and then the parent does. */
static void twice(void)
{
    pid_t child = fork();
    if (child)
        wait_for(child);
}

static void unwaited(void)
{
    launch(queue, first, 1, NULL);
}

static void exit_at_once(void)
{
    _exit(0);
}

static void exec(void)
{
    execl("/bin/sh", "sh", "-c", "echo $0", "replaced", NULL);
}

static void failed_exec(void)
{
    execl("/nowhere", "nowhere", NULL);
}

static void launch_at_exit(void)
{
    atexit(one);
}

static void be_killed(void)
{
    sleep(1);
    raise(SIGKILL);
}

static void pause_for_input(void)
{
    puts("waiting");
    fflush(stdout);
    getchar();
}

static void set_locale(void)
{
    setlocale(LC_ALL, "");
    printf("%.1f\n", 0.5);
}

#ifndef OPENCL_1_2_ALONE
static void look_at_lists(void)
{
    static const cl_queue_properties lists[][3] = {
        {0},
        {CL_QUEUE_PROPERTIES, 0},
        {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
        {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE},
    };
    show(CL(clCreateCommandQueueWithProperties)(context, device, NULL, NULL));
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        show(CL(clCreateCommandQueueWithProperties)(context, device, lists[i], NULL));
}

/* Much work waits behind a user event while the program goes on. */
static void gated(void)
{
    cl_event gate = CL(clCreateUserEvent)(context, NULL), event;
    CHECK(CL(clEnqueueNDRangeKernel)(queue, first, 1, NULL, &(size_t){1}, NULL, 1, &gate, &event));
    for (int i = 0; i < 2999; i++)
        launch(queue, first, 1, NULL);
    usleep(120000);
    cl_uint count;
    CHECK(CL(clGetEventInfo)(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    printf("references %u\n", count);
    CHECK(CL(clSetUserEventStatus)(gate, CL_COMPLETE));
    CHECK(CL(clFinish)(queue));
    CHECK(CL(clReleaseEvent)(event));
    CHECK(CL(clReleaseEvent)(gate));
}

static void CL_CALLBACK release_buffer(cl_event event, cl_int status, void *mem)
{
    (void)event, (void)status;
    CHECK(CL(clReleaseMemObject)(mem));
}

/* A driver may hold the event's lock while it calls back. */
static void callbacks(void)
{
    for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++) {
        cl_event gate = CL(clCreateUserEvent)(context, NULL), event;
        CHECK(CL(clEnqueueTask)(queue, first, 1, &gate, &event));
        cl_mem mem = CL(clCreateBuffer)(context, 0, 4, NULL, NULL);
        CHECK(CL(clSetEventCallback)(event, status, release_buffer, mem));
        CHECK(CL(clSetUserEventStatus)(gate, CL_COMPLETE));
        CHECK(CL(clFinish)(queue));
        CHECK(CL(clReleaseEvent)(event));
        CHECK(CL(clReleaseEvent)(gate));
    }
}

static void use_sub_device(void)
{
    cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    CHECK(CL(clCreateSubDevices)(device, one_unit, 1, &device, NULL));
}

static void command_buffer(void)
{
    void *(*find)(cl_platform_id, const char *) = CL(clGetExtensionFunctionAddressForPlatform);
    void *(*create)(cl_uint, cl_command_queue *, void *, cl_int *) =
        find(platform, "clCreateCommandBufferKHR");
    cl_int (*add)(void *, void *, void *, cl_kernel, cl_uint, size_t *, size_t *, size_t *, cl_uint,
                  void *, void *, void *) = find(platform, "clCommandNDRangeKernelKHR");
    cl_int (*finalize)(void *) = find(platform, "clFinalizeCommandBufferKHR");
    cl_int (*enqueue)(cl_uint, void *, void *, KJ_CL_WAITS) =
        find(platform, "clEnqueueCommandBufferKHR");
    cl_int (*release)(void *) = find(platform, "clReleaseCommandBufferKHR");
    if (!create)
        exit(77);
    void *buffer = create(1, &queue, NULL, NULL);
    CHECK(add(buffer, NULL, NULL, first, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL, NULL));
    CHECK(finalize(buffer));
    CHECK(enqueue(0, NULL, buffer, 0, NULL, NULL));
    CHECK(CL(clFinish)(queue));
    CHECK(release(buffer));
}
#endif

static void probe(void)
{
    printf("%d\n", dlsym(RTLD_DEFAULT, "clCreateCommandQueueWithProperties") != NULL);
    printf("%d\n", dlsym(RTLD_DEFAULT, "clCreateCommandQueue") != NULL);
}

KJ_EXPORT int run_words(char **words)
{
    static const struct scenario scenarios[] = {
        {"open", open_device},
        {"one", one},
        {"mixed", mixed},
        {"look", look},
        {"threads", threads},
        {"sizes", sizes},
        {"names", names},
        {"forks", forks},
        {"twice", twice},
        {"unwaited", unwaited},
        {"_exit", exit_at_once},
        {"exec", exec},
        {"failed-exec", failed_exec},
        {"launch-at-exit", launch_at_exit},
        {"be-killed", be_killed},
        {"pause", pause_for_input},
        {"locale", set_locale},
        {"probe", probe},
#ifndef OPENCL_1_2_ALONE
        {"look-at-lists", look_at_lists},
        {"gated", gated},
        {"callbacks", callbacks},
        {"sub-device", use_sub_device},
        {"command-buffer", command_buffer},
#endif
        {0},
    };
    return run_scenarios(scenarios, words);
}

int main(int count, char **words)
{
    return count > 1 ? run_words(words + 1) : 2;
}
