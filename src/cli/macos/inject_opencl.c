/* The hook is inserted for OpenCL.framework, and named as a layer for an ICD loader. */
#include "cli/inject.h"

#include "cli/command.h"
#include "cli/macos/protection.h"
#include "os/memory.h"
#include "os/posix/path.h"
#include "os/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_restricted(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_flags & SF_RESTRICTED;
}

static void warn_of_protection(const char *program)
{
    char *path = kj_program_path(program);
    char *obstacle = path ? kj_hook_obstacle(path, is_restricted) : NULL;
    if (obstacle)
        kj_complain("OpenCL kernels may go untraced. %s", obstacle);
    free(obstacle);
    free(path);
}

static void append(const char *variable, const char *entry)
{
    const char *before = getenv(variable);
    char *list = before && *before ? kj_format("%s:%s", before, entry) : kj_copy_text(entry);
    setenv(variable, list, true);
    free(list);
}

void kj_inject_opencl(char *const program[])
{
    char *hook = kj_installed_path("lib/kerjoule/libkerjoule-opencl.dylib");
    /* dyld would end the program rather than do without. */
    if (strchr(hook, ':') || access(hook, R_OK) != 0) {
        kj_complain("OpenCL kernels cannot be traced, because %s is missing or has a colon in its "
                    "path. Install kerjoule again, in another folder.",
                    hook);
    } else {
        append("DYLD_INSERT_LIBRARIES", hook);
        append("OPENCL_LAYERS", hook);
        setenv("KERJOULE_HOOK", hook, true);
        warn_of_protection(program[0]);
    }
    free(hook);
}
