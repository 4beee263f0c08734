/* Preloaded, this stands in for what a folder of files cannot show of the kernel.
 *
 *   FAKE_SYS=DIR         /sys is DIR/sys, for the back ends that no --sysroot reaches
 *   FAKE_BUSY=N          the Nth read of an energy or power file, and the next two, give EBUSY
 *   FAKE_SUSPEND=FILE    once FILE exists, the boot and wall clocks have gained 600 s
 *   FAKE_WALL_STEP=FILE  once FILE exists, the wall clock is as many seconds off as it says
 *   FAKE_PERF=HOW        RAPL's perf events: deny; allow, where event E on CPU C counts 10 E + C
 *                        watts; or dead, where they open and stay 0
 *
 * A file with mode 0 cannot be opened, even by root. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define API __attribute__((visibility("default")))
/* The product is built with 64-bit offsets, which renames some of what it calls. */
#define NEXT(function, suffix) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function suffix))

enum { PATH_SIZE = 2048, HANDLES = 1024, PERF_TYPE = 23 };
static struct {
    double watts;
    int metered;
} handles[HANDLES];

static const char *moved(const char *path, char buffer[PATH_SIZE])
{
    const char *root = getenv("FAKE_SYS");
    if (!root || strncmp(path, "/sys/", 5) != 0)
        return path;
    snprintf(buffer, PATH_SIZE, "%s%s", root, path);
    return buffer;
}

API int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);
    char buffer[PATH_SIZE];
    struct stat status;
    path = moved(path, buffer);
    if (!stat(path, &status) && !(status.st_mode & 0777)) {
        errno = EACCES;
        return -1;
    }
    int handle = NEXT(open, "64")(path, flags, mode);
    if (handle >= 0 && handle < HANDLES) {
        handles[handle].watts = 0;
        handles[handle].metered = strstr(path, "/energy_uj") || strstr(path, "/power1_input");
    }
    return handle;
}

API int access(const char *path, int mode)
{
    char buffer[PATH_SIZE];
    return NEXT(access, "")(moved(path, buffer), mode);
}

API int scandir(const char *path, struct dirent ***entries, int (*keep)(const struct dirent *),
                int (*order)(const struct dirent **, const struct dirent **))
{
    char buffer[PATH_SIZE];
    return NEXT(scandir, "64")(moved(path, buffer), entries, keep, order);
}

API ssize_t pread(int handle, void *into, size_t size, off_t offset)
{
    static atomic_long reads;
    const char *busy = getenv("FAKE_BUSY");
    if (handle >= 0 && handle < HANDLES && handles[handle].metered && busy) {
        long past = ++reads - strtol(busy, NULL, 10);
        if (past >= 0 && past < 3) {
            errno = EBUSY;
            return -1;
        }
    }
    static __typeof__(pread) *_Atomic real;
    if (!real)
        real = NEXT(pread, "64");
    return real(handle, into, size, offset);
}

static long number_in(const char *variable)
{
    char text[32] = "";
    FILE *file = getenv(variable) ? fopen(getenv(variable), "re") : NULL;
    if (file) {
        (void)!fgets(text, sizeof text, file);
        fclose(file);
    }
    return strtol(text, NULL, 10);
}

API int clock_gettime(clockid_t clock, struct timespec *now)
{
    static __typeof__(clock_gettime) *_Atomic real;
    if (!real)
        real = NEXT(clock_gettime, "");
    const char *suspended = getenv("FAKE_SUSPEND");
    long off_s = clock == CLOCK_REALTIME ? number_in("FAKE_WALL_STEP") : 0;
    if ((clock == CLOCK_BOOTTIME || clock == CLOCK_REALTIME) && suspended &&
        !access(suspended, F_OK))
        off_s += 600;
    int status = real(clock, now);
    now->tv_sec += off_s;
    return status;
}

static long open_event(const struct perf_event_attr *request, int pid, int cpu)
{
    const char *policy = getenv("FAKE_PERF");
    errno = policy && strcmp(policy, "deny") != 0 ? 0 : EACCES;
    if (!errno && (request->type != PERF_TYPE || pid != -1 || cpu < 0 || request->sample_period ||
                   request->exclude_kernel || request->exclude_hv))
        errno = EINVAL;
    int handle = errno ? -1 : open("/dev/zero", O_RDONLY | O_CLOEXEC);
    if (handle >= 0 && handle < HANDLES && policy && !strcmp(policy, "allow"))
        handles[handle].watts = 10 * (double)request->config + cpu;
    return handle;
}

API long syscall(long number, ...)
{
    long given[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < 6; i++)
        given[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_perf_event_open)
        return open_event((const void *)given[0], (int)given[1], (int)given[2]);
    static __typeof__(syscall) *_Atomic real;
    if (!real)
        real = NEXT(syscall, "");
    return real(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

API int close(int handle)
{
    if (handle >= 0 && handle < HANDLES)
        handles[handle].watts = handles[handle].metered = 0;
    return (int)syscall(SYS_close, handle);
}

API ssize_t read(int handle, void *into, size_t size)
{
    if (handle < 0 || handle >= HANDLES || !handles[handle].watts)
        return syscall(SYS_read, handle, into, size);
    static _Atomic time_t origin_s;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!origin_s)
        origin_s = now.tv_sec;
    double seconds = (double)(now.tv_sec - origin_s) + (double)now.tv_nsec / 1e9;
    uint64_t count = (uint64_t)(handles[handle].watts * seconds * 0x1p32);
    memcpy(into, &count, sizeof count);
    return sizeof count;
}
