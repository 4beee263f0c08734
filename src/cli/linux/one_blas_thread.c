/* As it loads, OpenBLAS starts a thread for each core that it may use. Each takes 128 MiB of
 * address space, and under `ulimit -v` asks for it for ever. So while libraries load, there is one
 * core. */
#include <sched.h>
#include <stdbool.h>

static cpu_set_t allowed;
static bool confined;

static void confine(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    confined = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
               sched_setaffinity(0, sizeof one, &one) == 0;
}

__attribute__((used,
               section(".preinit_array"))) static void (*const before_libraries)(void) = confine;

__attribute__((constructor)) static void release(void)
{
    if (confined)
        sched_setaffinity(0, sizeof allowed, &allowed);
}
