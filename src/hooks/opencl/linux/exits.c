/* The ways out of a process that skip exit handlers. */
#include "hooks/opencl/linux/lookup.h"
#include "hooks/opencl/session.h"

#include <alloca.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#define EXITS(X) X(_exit) X(quick_exit) X(execv) X(execve) X(execvp) X(execvpe) X(fexecve)
#define FIELD(name) __typeof__(name) *(name);
#define FIND(name) real.name = (__typeof__(name) *)kj_cl_real_dlsym(RTLD_NEXT, #name);

static struct {
    EXITS(FIELD)
} real;

/* Done early, because dlsym is not safe in a signal handler or after vfork. */
static __attribute__((constructor)) void find_exits(void)
{
    EXITS(FIND)
}

static void leave(void)
{
    if (!real.fexecve)
        find_exits();
    kj_cl_finish();
}

KJ_EXPORT void _exit(int status)
{
    leave();
    real._exit(status);
    __builtin_unreachable();
}

KJ_EXPORT void _Exit(int status)
{
    _exit(status);
}

KJ_EXPORT void quick_exit(int status)
{
    leave();
    real.quick_exit(status);
    __builtin_unreachable();
}

#define EXEC(name, parameters, arguments)                                                          \
    KJ_EXPORT int name(KJ_LIST parameters)                                                         \
    {                                                                                              \
        leave();                                                                                   \
        return real.name(KJ_LIST arguments);                                                       \
    }
EXEC(execv, (const char *path, char *const words[]), (path, words))
EXEC(execvp, (const char *file, char *const words[]), (file, words))
EXEC(execve, (const char *path, char *const words[], char *const env[]), (path, words, env))
EXEC(execvpe, (const char *file, char *const words[], char *const env[]), (file, words, env))
EXEC(fexecve, (int file, char *const words[], char *const env[]), (file, words, env))

/* The words go on the stack, because the caller may be the child of vfork. */
static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                     bool with_environment)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **words = alloca((count + 1) * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(rest, char *);
    return exec(path, words, with_environment ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(name, exec, with_environment)                                                    \
    KJ_EXPORT int name(const char *path, const char *first, ...)                                   \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int status = exec_list(exec, path, first, rest, with_environment);                         \
        va_end(rest);                                                                              \
        return status;                                                                             \
    }
EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)
