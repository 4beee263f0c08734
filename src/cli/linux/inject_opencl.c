/* The hook is both preloaded and named as a layer, since either may be ignored. */
#include "cli/inject.h"

#include "os/memory.h"
#include "os/process.h"
#include "replay/channel.h"

#include <stdlib.h>
#include <string.h>

static void join(const char *variable, const char *first, const char *second)
{
    bool both = first && *first && second && *second;
    char *value = kj_format("%s%s%s", first ? first : "", both ? ":" : "", second ? second : "");
    setenv(variable, value, 1);
    free(value);
}

/* The user's own entries stay first, where a sanitizer's library must be. */
static void append(const char *variable, const char *entry)
{
    join(variable, getenv(variable), entry);
}

void kj_inject_opencl(__attribute__((unused)) char *const program[])
{
    const char *name =
        getenv(KJ_BENCH_VARIABLE) ? "libkerjoule-opencl-replay.so" : "libkerjoule-opencl.so";
    char *folder = kj_installed_path("lib/kerjoule");
    char *path = kj_format("%s/%s", folder, name);
    if (strchr(path, ':')) {
        fprintf(stderr,
                "kerjoule: OpenCL kernels cannot be traced, because the path %s holds a colon. "
                "Move kerjoule to another folder.\n",
                folder);
    } else {
        /* LD_PRELOAD is split at spaces, and LD_LIBRARY_PATH is not. */
        bool spaced = strchr(path, ' ');
        if (spaced)
            append("LD_LIBRARY_PATH", folder);
        append("LD_PRELOAD", spaced ? name : path);
        append("OPENCL_LAYERS", path);
        /* AddressSanitizer otherwise refuses to run behind any preloaded library. */
        join("ASAN_OPTIONS", "verify_asan_link_order=0", getenv("ASAN_OPTIONS"));
    }
    free(path);
    free(folder);
}
