/* A CUDA program whose arguments are its steps, such as `launch=hot,cool:100 sync`. The number
 * after a colon is how often the step is taken. */
#include "cuda/kernels.h"
#include "kerjoule.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void *nvtx_functions[6][16];
static unsigned blocks = 4;

static int get_slots(int module, void ****table, unsigned *last)
{
    static void **slots[6][16];
    for (int i = 1; i < 16; i++)
        slots[module][i] = &nvtx_functions[module][i];
    *table = slots[module];
    *last = 15;
    return 1;
}

static const void *get_table(uint32_t id)
{
    static const struct {
        size_t size;
        void *get;
    } table = {sizeof table, get_slots};
    return id == 1 ? &table : NULL;
}

static uintptr_t nvtx(int module, int slot, uintptr_t first, const void *second)
{
    if (!nvtx_functions[1][9]) {
        void *tool = dlopen(getenv("NVTX_INJECTION64_PATH"), RTLD_NOW);
        ((int (*)(void *))dlsym(tool, "InitializeInjectionNvtx2"))(get_table);
    }
    return ((uintptr_t(*)(uintptr_t, const void *))nvtx_functions[module][slot])(first, second);
}

/* A range in a domain of this name, with a registered text. */
static void domain_range(const char *name)
{
    uintptr_t domain = nvtx(5, 12, (uintptr_t)name, NULL);
    uint64_t attributes[6] = {[4] = 3, [5] = nvtx(5, 10, domain, name)};
    nvtx(5, 4, domain, attributes);
    launch_kernel("short", blocks);
    nvtx(5, 5, domain, NULL);
}

static void lend(uint8_t **buffer, size_t *size, size_t *limit)
{
    static _Alignas(8) uint8_t bytes[1 << 16];
    *buffer = bytes;
    *size = sizeof bytes;
    *limit = 0;
}

static void ignore(void)
{
}

static void take_cupti_over(void)
{
    void *cupti = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
    cuCtxSynchronize();
    ((int (*)(int))dlsym(cupti, "cuptiActivityFlushAll"))(0);
    ((int (*)(void *, void *))dlsym(cupti, "cuptiActivityRegisterCallbacks"))(lend, ignore);
}

static void fork_child(const char *how)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0 && strcmp(how, "exec") == 0)
        execlp("true", "true", NULL);
    if (child == 0 && strcmp(how, "exit") == 0)
        exit(0);
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
}

static void launch_each(const char *list)
{
    char *names = strdup(list), *rest = names;
    for (const char *name; (name = strsep(&rest, ","));)
        launch_kernel(name, blocks);
    free(names);
}

static void *launch_many(void *name)
{
    for (int i = 0; i < 200; i++)
        launch_kernel(name, blocks);
    return NULL;
}

static void launch_in_threads(char *name)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, launch_many, name);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void transfer_every_way(void)
{
    enum { COPY = 1, FILL = 2, PEER_COPY = 22 };
    fake_transfer(COPY, 1, 100);
    fake_transfer(COPY, 2, 200);
    fake_transfer(COPY, 8, 300);
    fake_transfer(PEER_COPY, 10, 400);
    fake_transfer(FILL, 2, 500);
}

static void print_peak_memory(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

static void take_step(const char *step, char *value)
{
    static uintptr_t range;
    int number = (int)strtol(value, NULL, 10);
#define ON(name) else if (strcmp(step, name) == 0)
    // clang-format off
    if (strcmp(step, "launch") == 0) launch_each(value);
    ON("grow") launch_kernel(value, blocks++);
    ON("blocks") blocks = number;
    ON("threads") launch_in_threads(value);
    ON("graph") fake_launch_graph(kernel_named("short"), number);
    ON("capture") fake_capture(number);
    ON("transfer") transfer_every_way();
    ON("device") fake_use_device(number);
    ON("sync") cuCtxSynchronize();
    ON("sleep") usleep(1000 * number);
    ON("push") nvtx(1, 9, (uintptr_t)value, NULL);
    ON("pop") nvtx(1, 11, 0, NULL);
    ON("start") range = nvtx(1, 6, (uintptr_t)L"wide", NULL);
    ON("end") nvtx(1, 7, range, NULL);
    ON("domain") domain_range(value);
    ON("region") kj_begin("first");
    ON("profiler") take_cupti_over();
    ON("fork") fork_child(value);
    ON("_exit") _exit(number);
    ON("kill") raise(SIGKILL);
    ON("memory") print_peak_memory();
    ON("result") printf("status %d, memory %jx\n", cuCtxSynchronize(), (uintmax_t)memory_checksum());
    else abort();
    // clang-format on
}

int main(int argc, char **argv)
{
    if (getenv("LOAD_FIRST"))
        dlopen(getenv("LOAD_FIRST"), RTLD_NOW);
    cuInit(0);
    fake_use_device(0);
    set_up_kernels();
    for (int i = 1; i < argc; i++) {
        char *times = argv[i], *value = strsep(&times, ":"), *step = strsep(&value, "=");
        for (long left = times ? strtol(times, NULL, 10) : 1; left > 0; left--)
            take_step(step, value ? value : step);
    }
    return 0;
}
