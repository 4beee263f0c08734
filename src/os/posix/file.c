#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool names_own_stream(const char *path)
{
    return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

/* Whether a folder on the way is a link of someone who is neither root nor sudo's caller. */
static bool passes_strange_link(const char *path)
{
    const char *caller = getenv("SUDO_UID");
    char folder[PATH_MAX];
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        struct stat status;
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        if (lstat(folder, &status) == 0 && S_ISLNK(status.st_mode) && status.st_uid &&
            !(caller && status.st_uid == strtoul(caller, NULL, 10)))
            return true;
    }
    return false;
}

FILE *kj_file_create(const char *path, struct kj_error *error)
{
    int guard = geteuid() == 0 && !names_own_stream(path) ? O_NOFOLLOW : 0;
    if (guard && passes_strange_link(path)) {
        kj_set_error(error,
                     "cannot write %s: it lies behind another user's link, which root does not "
                     "follow; name another file with -o",
                     path);
        return NULL;
    }
    int handle = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | guard, 0666);
    FILE *file = handle < 0 ? NULL : fdopen(handle, "w");
    if (file)
        return file;
    kj_set_error(error, "cannot write %s: %s; name another file with -o", path,
                 guard && errno == ELOOP ? "it is a link, which root does not follow"
                                         : strerror(errno));
    if (handle >= 0)
        close(handle);
    return NULL;
}

FILE *kj_file_create_keeping_old(const char *path, struct kj_error *error)
{
    char target[PATH_MAX], old[PATH_MAX + sizeof ".old"];
    const char *file = geteuid() != 0 && realpath(path, target) ? target : path;
    snprintf(old, sizeof old, "%s.old", file);
    struct stat status;
    /* A full disk leaves an empty file, which must not displace the last good one. */
    if (!names_own_stream(path) && lstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size && !(geteuid() == 0 && passes_strange_link(path)) &&
        rename(file, old) != 0) {
        kj_set_error(error, "cannot keep %s as %s: %s; name another file with -o", file, old,
                     strerror(errno));
        return NULL;
    }
    return kj_file_create(path, error);
}

bool kj_file_finish(FILE *file, const char *path, struct kj_error *error)
{
    bool sound = fflush(file) == 0 && !ferror(file);
    int cause = errno;
    if (fclose(file) != 0) {
        sound = false;
        cause = errno;
    }
    return sound || cause == EPIPE || KJ_FAIL(error, "cannot write %s: %s", path, strerror(cause));
}

bool kj_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

FILE *kj_file_hold(const char *path)
{
    struct stat status;
    bool plain = !names_own_stream(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int handle = plain ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return handle < 0 ? NULL : fdopen(handle, "r");
}

bool kj_file_is_displaced(FILE *held, const char *path)
{
    struct stat ours, named;
    return fstat(fileno(held), &ours) == 0 &&
           (stat(path, &named) != 0 || ours.st_dev != named.st_dev || ours.st_ino != named.st_ino);
}

bool kj_is_terminal(FILE *file)
{
    return isatty(fileno(file));
}

static void do_nothing(__attribute__((unused)) int signal)
{
}

/* A handler, unlike ignoring, is not passed on to the programs that we start. */
void kj_survive_write_errors(void)
{
    const int signals[] = {SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (signal(signals[i], do_nothing) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}
