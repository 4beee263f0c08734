/* The hook is both loaded into the program and named as a layer, since either may fail. */
#include "cli/inject.h"

#include "os/memory.h"
#include "os/process.h"
#include "os/windows/native.h"

#include <sys/stat.h>

static bool has_cuda_driver(void)
{
    struct kj_wide folder;
    return GetSystemDirectoryW(folder.text, MAX_PATH) &&
           SearchPathW(folder.text, L"nvcuda.dll", NULL, 0, NULL, NULL);
}

void kj_inject_opencl(KJ_UNUSED char *const program[])
{
    char *hook = kj_installed_path("lib/kerjoule/libkerjoule-opencl.dll");
    const char *others = getenv("OPENCL_LAYERS");
    char *layers = others && *others ? kj_format("%s;%s", others, hook) : kj_copy_text(hook);
    setenv("OPENCL_LAYERS", layers, true);
    kj_program_preload(hook);
    struct stat status;
    if (stat(hook, &status) != 0)
        fprintf(stderr, "kerjoule: no kernels can be traced without %s. Install it again.\n", hook);
    else if (has_cuda_driver())
        fputs("kerjoule: on Windows only OpenCL kernels are traced. CUDA's count in the total and "
              "in regions, without rows of their own.\n",
              stderr);
    free(layers);
    free(hook);
}
