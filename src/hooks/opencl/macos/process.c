/* The hook's place in a process: its other copies, and the ways out that skip exit handlers. */
#include "hooks/opencl/macos/interpose.h"
#include "hooks/opencl/routes.h"
#include "hooks/opencl/session.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

KJ_EXPORT const char kj_opencl_hook_in_charge = 0;

/* A look-up finds the copy that was loaded first, and none that was loaded only as a layer. */
bool kj_cl_is_first_copy(void)
{
    const void *first = dlsym(RTLD_DEFAULT, "kj_opencl_hook_in_charge");
    dlerror();
    return !first || first == &kj_opencl_hook_in_charge;
}

static __attribute__((noreturn)) void finish_and_exit(int status)
{
    kj_cl_finish();
    _exit(status);
}
KJ_INTERPOSE(finish_and_exit, _exit)
KJ_INTERPOSE(finish_and_exit, _Exit)

/* The C library's other ways to exec end here too. */
static int finish_and_exec(const char *path, char *const words[], char *const environment[])
{
    kj_cl_finish();
    return execve(path, words, environment);
}
KJ_INTERPOSE(finish_and_exec, execve)

void kj_cl_pin_library(const void *address)
{
    Dl_info library;
    if (!address || !dladdr(address, &library) ||
        !dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_LOCAL))
        dlerror();
}
