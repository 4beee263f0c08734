#include "cli/inject.h"

#include "os/memory.h"
#include "os/process.h"

#include <stdlib.h>
#include <string.h>

/* The driver and NVTX each take one library, so another tool's is left in place. */
static void claim(const char *variable, const char *hook)
{
    const char *taken = getenv(variable);
    if (!taken || !*taken || strstr(taken, "/libkerjoule-cuda."))
        setenv(variable, hook, true);
    else
        fprintf(stderr,
                "kerjoule: %s names another tool, so ours is not loaded there. Unset it to trace "
                "CUDA in full.\n",
                variable);
}

/* Only to see _exit, and to be found by libkerjoule. The list cannot quote a path, but a
 * folder with spaces is on the library path by now. */
static void preload(const char *hook)
{
    const char *before = getenv("LD_PRELOAD");
    if (strchr(hook, ':'))
        return;
    if (strchr(hook, ' '))
        hook = strrchr(hook, '/') + 1;
    char *list = before && *before ? kj_format("%s:%s", before, hook) : kj_copy_text(hook);
    setenv("LD_PRELOAD", list, true);
    free(list);
}

void kj_inject_cuda(void)
{
    char *hook = kj_installed_path("lib/kerjoule/libkerjoule-cuda.so");
    claim("CUDA_INJECTION64_PATH", hook);
    claim("NVTX_INJECTION64_PATH", hook);
    preload(hook);
    free(hook);
}
