/* Finds CUPTI. A program that loads its own later gets ours if their names match, so the places
 * that belong to the program come first. */
#include "hooks/cuda/cupti.h"

#include "hooks/cuda/libraries.h"
#include "os/memory.h"
#include "os/os.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_MAJOR = 11 };

struct kj_cupti kj_cupti;

/* Folders below a root, as patterns. */
static const char *const in_packages[] = {"nvidia/cu[0-9]*/lib", "nvidia/cuda_cupti/lib",
                                          "torch/lib", NULL};
static const char *const in_prefix[] = {"lib64",
                                        "lib",
                                        "extras/CUPTI/lib64",
                                        "lib/python3*/site-packages/nvidia/cu[0-9]*/lib",
                                        "lib/python3*/site-packages/nvidia/cuda_cupti/lib",
                                        NULL};
static const char *const beside_runtime[] = {".", "../../cuda_cupti/lib", "../extras/CUPTI/lib64",
                                             "../../../extras/CUPTI/lib64", NULL};
static const char *const in_system[] = {"usr/local/cuda/lib64",
                                        "usr/local/cuda/extras/CUPTI/lib64",
                                        "usr/local/cuda-*/lib64",
                                        "usr/local/cuda-*/extras/CUPTI/lib64",
                                        "opt/cuda/lib64",
                                        "opt/cuda/extras/CUPTI/lib64",
                                        NULL};

static void *open_match(const char *pattern)
{
    glob_t matches;
    void *library = NULL;
    if (glob(pattern, 0, NULL, &matches) == 0)
        for (size_t i = matches.gl_pathc; i-- > 0 && !library;)
            library = kj_library_open(matches.gl_pathv[i]);
    globfree(&matches);
    return library;
}

/* A CUPTI newer than the driver does not start. */
static void *open_below(const char *root, size_t length, const char *const *folders, int newest)
{
    void *library = NULL;
    for (int major = newest; major >= OLDEST_MAJOR && !library; major--)
        for (const char *const *folder = folders; *folder && !library; folder++) {
            char pattern[PATH_MAX];
            snprintf(pattern, sizeof pattern, "%.*s/%s/libcupti.so.%d*", (int)length, root, *folder,
                     major);
            library = open_match(pattern);
        }
    return library;
}

static void *open_if_cupti(const char *path, void *unused)
{
    (void)unused;
    return strstr(path, "/libcupti.so") || strstr(path, "/libcupti-") ? kj_library_open(path)
                                                                      : NULL;
}

static void *open_beside_runtime(const char *path, void *newest)
{
    const char *name = strstr(path, "/libcudart.so");
    return name ? open_below(path, (size_t)(name - path), beside_runtime, *(int *)newest) : NULL;
}

static void *open_among_packages(const char *path, void *newest)
{
    static const char mark[] = "-packages/";
    const char *end = strstr(path, mark);
    return end ? open_below(path, (size_t)(end - path) + strlen(mark), in_packages, *(int *)newest)
               : NULL;
}

static void *open_in_named_prefix(int newest)
{
    static const char *const variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME",
                                            "CUDA_PATH"};
    void *library = NULL;
    for (size_t i = 0; i < KJ_COUNT(variables) && !library; i++) {
        const char *root = getenv(variables[i]);
        if (root && *root)
            library = open_below(root, strlen(root), in_prefix, newest);
    }
    return library;
}

static void *open_by_name(int newest)
{
    void *library = NULL;
    for (int major = newest; major > OLDEST_MAJOR && !library; major--) {
        char name[32];
        snprintf(name, sizeof name, "libcupti.so.%d", major);
        library = kj_library_open(name);
    }
    return library ? library : kj_library_open("libcupti.so.11.8");
}

static void *find(int newest)
{
    void *library = kj_search_loaded_libraries(open_if_cupti, NULL);
    if (!library)
        library = kj_search_loaded_libraries(open_among_packages, &newest);
    if (!library)
        library = kj_search_loaded_libraries(open_beside_runtime, &newest);
    if (!library)
        library = open_in_named_prefix(newest);
    if (!library)
        library = open_by_name(newest);
    return library ? library : open_below("", 0, in_system, newest);
}

bool kj_cupti_load(int driver_version, struct kj_error *error)
{
    const char *chosen = getenv(KJ_CUPTI_VARIABLE);
    int major = driver_version / 1000;
    void *library = chosen ? kj_library_open(chosen) : find(major);
    if (!library && chosen)
        return KJ_FAIL(error, KJ_CUPTI_VARIABLE " does not load (%s). Correct it or unset it",
                       kj_library_error());
    if (!library)
        return KJ_FAIL(error,
                       "NVIDIA's tracing library CUPTI was not found for this CUDA %d driver. "
                       "Install it with the CUDA toolkit or with pip, or set " KJ_CUPTI_VARIABLE
                       " to the path of libcupti.so",
                       major);
#define RESOLVE(name, parameters)                                                                  \
    if (!(kj_cupti.name = kj_library_symbol(library, "cupti" #name)))                              \
        return KJ_FAIL(error, "its CUPTI is older than CUDA 11.6. Set " KJ_CUPTI_VARIABLE          \
                              " to the path of a newer libcupti.so");
    KJ_CUPTI_FUNCTIONS(RESOLVE)
    kj_cupti.ActivityEnableAndDump = kj_library_symbol(library, "cuptiActivityEnableAndDump");
    return true;
}

void kj_cupti_watch_calls(bool (*is_wanted)(uint32_t id, const char *name))
{
    for (uint32_t id = 1; id < KJ_CUPTI_CALL_IDS; id++) {
        const char *name = NULL;
        if (kj_cupti.GetCallbackName(KJ_CUPTI_DRIVER_CALLS, id, &name) == 0 && name &&
            is_wanted(id, name))
            kj_cupti.EnableCallback(1, kj_cupti.subscriber, KJ_CUPTI_DRIVER_CALLS, id);
    }
}
