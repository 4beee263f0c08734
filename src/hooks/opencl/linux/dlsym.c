/* Interposes dlsym, for programs that open an OpenCL library themselves.
 *
 * Sanitizers and allocators call dlsym before they are ready, so other names must pass without a
 * call to anything that those replace. */
#include "hooks/opencl/linux/lookup.h"

#include <dlfcn.h>
#include <stdatomic.h>

static kj_dlsym_function *libc_dlsym(void)
{
    /* The first is that of every port since 2021; the rest are older ones' by processor. */
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17",
                                           "GLIBC_2.4",  "GLIBC_2.27",  "GLIBC_2.0"};
    static kj_dlsym_function *_Atomic found;
    for (size_t i = 0; !found && i < sizeof versions / sizeof *versions; i++)
        found = (kj_dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return found;
}

void *kj_cl_real_dlsym(void *library, const char *name)
{
    return libc_dlsym()(library, name);
}

static __attribute__((noinline)) kj_dlsym_function *choose(void *library, const char *name,
                                                           const void *caller)
{
    static kj_dlsym_function *_Atomic next;
    if (!next)
        next = (kj_dlsym_function *)kj_cl_real_dlsym(RTLD_NEXT, "dlsym");
    bool opencl = name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z';
    kj_dlsym_function *ours = opencl ? kj_cl_answerer(library, name, caller) : NULL;
    return ours ? ours : next;
}

/* RTLD_NEXT and RTLD_DEFAULT depend on the caller's address, so this must compile to a jump. The
 * build sets the options of this file to make sure. */
KJ_EXPORT void *dlsym(void *library, const char *name)
{
    return choose(library, name, __builtin_return_address(0))(library, name);
}
