#include "cuda/fake.h"
#include "load/meter.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct fake_tracer fake_tracer;
_Thread_local uint32_t fake_correlation, fake_device;

enum { QUEUE_DEPTH = 1024 };

struct stream {
    uint32_t id, units;
};

static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int64_t busy_until_ns;
static atomic_int fault;
static atomic_bool capturing;
static _Thread_local uintptr_t current_units = FAKE_UNITS;

int64_t fake_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void sleep_until(int64_t time_ns)
{
    struct timespec until = {time_ns / 1000000000, time_ns % 1000000000};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL))
        continue;
}

void fake_enter(const char *name, const void *arguments, const char *symbol)
{
    static atomic_uint correlation = UINT32_MAX - 20;
    fake_correlation = atomic_fetch_add(&correlation, 3);
    if (fake_tracer.call)
        fake_tracer.call(0, name, arguments, NULL, symbol);
}

int fake_leave(const char *name, const void *arguments, const char *symbol, int result)
{
    if (fake_tracer.call)
        fake_tracer.call(1, name, arguments, &result, symbol);
    return result;
}

uint32_t fake_stream_id(void *stream)
{
    return stream ? ((struct stream *)stream)->id : 7;
}

/* Half of a kernel's power is fixed, and the rest and its speed go with the units that it has. */
void fake_run(struct fake_activity activity, void *stream, int64_t duration_ns, double watts)
{
    double share = stream ? ((struct stream *)stream)->units / (double)FAKE_UNITS : 1;
    pthread_mutex_lock(&device_lock);
    if (watts > 0) {
        sleep_until(busy_until_ns);
        fake_meter_add(watts * (1 + share) / 2);
    }
    if (busy_until_ns - QUEUE_DEPTH * duration_ns > fake_now_ns())
        sleep_until(busy_until_ns - QUEUE_DEPTH * duration_ns);
    int64_t now_ns = fake_now_ns();
    activity.start_ns = now_ns > busy_until_ns ? now_ns : busy_until_ns;
    activity.end_ns = activity.start_ns + (int64_t)((double)duration_ns / share);
    if (watts > 0) {
        sleep_until(activity.end_ns);
        fake_meter_add(-watts * (1 + share) / 2);
        activity.end_ns = fake_now_ns();
    }
    busy_until_ns = activity.end_ns;
    pthread_mutex_unlock(&device_lock);
    activity.device = fake_device;
    activity.stream = fake_stream_id(stream);
    activity.correlation = fake_correlation;
    if (fake_tracer.activity)
        fake_tracer.activity(&activity);
}

static int launch(const struct fake_kernel *kernel, const struct fake_config *config,
                  void **parameters)
{
    if (fault || capturing)
        return fault;
    if (kernel->run && !kernel->run(parameters, config->grid[0]))
        fault = FAKE_ILLEGAL_ADDRESS;
    fake_run((struct fake_activity){.kind = 10,
                                    .blocks = config->grid[0],
                                    .threads = config->block[0],
                                    .name = kernel->name},
             config->stream, kernel->duration_ns, kernel->watts);
    return 0;
}

int cuLaunchKernel(const struct fake_kernel *kernel, unsigned blocks, unsigned threads,
                   void **parameters)
{
    struct {
        const void *function;
        unsigned grid[3], block[3], shared_bytes;
        void *stream, *parameters, *extra;
    } call = {kernel, {blocks, 1, 1}, {threads, 1, 1}, 0, NULL, parameters, NULL};
    fake_enter(__func__, &call, kernel->name);
    struct fake_config config = {.grid = {blocks}, .block = {threads}};
    return fake_leave(__func__, &call, kernel->name, launch(kernel, &config, parameters));
}

int cuLaunchKernelEx(const struct fake_config *config, const struct fake_kernel *kernel,
                     void **parameters, void **extra)
{
    const void *call[] = {config, kernel, parameters, extra};
    fake_enter(__func__, call, kernel->name);
    return fake_leave(__func__, call, kernel->name, launch(kernel, config, parameters));
}

void fake_launch_graph(const struct fake_kernel *kernel, int nodes)
{
    fake_enter("cuGraphLaunch", NULL, NULL);
    for (int i = 0; i < nodes; i++)
        launch(kernel, &(struct fake_config){.grid = {1}, .block = {1}}, NULL);
    fake_leave("cuGraphLaunch", NULL, NULL, 0);
}

void fake_transfer(uint32_t kind, uint32_t direction, uint64_t bytes)
{
    fake_enter("cuMemcpyAsync", NULL, NULL);
    fake_run((struct fake_activity){.kind = kind, .direction = direction, .bytes = bytes}, NULL,
             1000, 0);
    fake_leave("cuMemcpyAsync", NULL, NULL, 0);
}

void fake_capture(bool begins)
{
    const char *name = begins ? "cuStreamBeginCapture_v2" : "cuStreamEndCapture";
    fake_enter(name, NULL, NULL);
    capturing = begins;
    fake_leave(name, NULL, NULL, 0);
}

int cuInit(unsigned flags)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*start)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    if (start)
        start();
    return fake_leave(__func__, &flags, NULL, 0);
}

void fake_use_device(uint32_t device)
{
    fake_device = device;
    if (fake_tracer.resource)
        fake_tracer.resource(1, NULL);
}

/* As in the driver, waiting spoils a capture. */
int cuCtxSynchronize(void)
{
    fake_enter(__func__, NULL, NULL);
    if (capturing)
        fault = 900;
    sleep_until(busy_until_ns);
    return fake_leave(__func__, NULL, NULL, fault);
}

int cuStreamSynchronize(void)
{
    return cuCtxSynchronize();
}

int cuStreamCreate(struct stream **stream)
{
    static atomic_uint last_id = 12;
    *stream = malloc(sizeof **stream);
    **stream = (struct stream){++last_id, (uint32_t)current_units};
    return 0;
}

int cuStreamDestroy_v2(void *stream)
{
    free(stream);
    return 0;
}

static int card_of(int device)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return device + (visible && strcmp(visible, "0") != 0);
}

int cuDeviceGetUuid(uint8_t *uuid, int device)
{
    memset(uuid, 0xa0 + card_of(device), 16);
    return 0;
}

int cuDeviceGetUuid_v2(uint8_t *uuid, int device)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    memset(uuid, visible && strcmp(visible, "MIG") == 0 ? 0xee : 0xa0 + card_of(device), 16);
    return 0;
}

/* A green context's handle, its description and its context are all its number of units. */
// clang-format off
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGetName(char *name, int size) { return snprintf(name, size, "Fake GPU") < 0; }
int cuDeviceGetPCIBusId(char *id, int size, int device) { return snprintf(id, size, "0000:%X:00.0", 0x3a + card_of(device)) < 0; }
int cuDeviceGetAttribute(int *value, int which) { *value = which == 16 ? FAKE_UNITS : which == 88; return 0; }
int cuCtxSetCurrent(uintptr_t context) { current_units = context < FAKE_UNITS ? context : FAKE_UNITS; return 0; }
int cuDeviceGetDevResource(void) { return 0; }
int cuDevResourceGenerateDesc(uintptr_t *description, const unsigned *part) { *description = part[24]; return 0; }
int cuGreenCtxCreate(uintptr_t *context, uintptr_t description) { *context = description; return 0; }
int cuCtxFromGreenCtx(uintptr_t *context, uintptr_t green) { *context = green; return 0; }
int cuGreenCtxDestroy(void) { return 0; }
// clang-format on

int cuDevSmResourceSplitByCount(unsigned *part, unsigned *groups, void *whole, void *rest,
                                unsigned flags, unsigned least)
{
    (void)whole, (void)rest, (void)flags;
    *groups = 1;
    part[24] = (least + 3) / 4 * 4;
    return 0;
}
