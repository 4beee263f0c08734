#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef O_PATH
#define O_PATH O_RDONLY
#endif

enum { MOST_LINKS = 40 };

static bool names_own_stream(const char *path)
{
    return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Where a file is, or is to be. For root its folder is held open, so that no link can be slipped in
 * after the check. */
struct place {
    int folder;
    const char *name;
    bool guarded;
};

static bool refuse(const char *path, const char *cause, struct kj_error *error)
{
    return KJ_FAIL(error, "cannot write %s: %s; name another file with -o", path, cause);
}

static void leave(int folder)
{
    if (folder != AT_FDCWD)
        close(folder);
}

static bool is_trusted(uid_t owner)
{
    const char *caller = getenv("SUDO_UID");
    return !owner || (caller && owner == strtoul(caller, NULL, 10));
}

/* Moves into the folder `route`, through no links but those of root and of sudo's caller. Returns
 * an error number, which is ELOOP for another link. The route is used up. */
static int enter(int *folder, char route[PATH_MAX])
{
    char *rest = route, target[PATH_MAX], detour[PATH_MAX];
    for (int links = 0; rest && *rest;) {
        /* The root comes with its first step, since emulators give it alone another meaning. */
        bool from_root = rest == route && *rest == '/';
        rest += strspn(rest, "/");
        const char *step = strsep(&rest, "/") - from_root;
        if (!*step)
            break;
        int next = openat(*folder, step, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (next >= 0) {
            leave(*folder);
            *folder = next;
            continue;
        }
        int cause = errno;
        struct stat status;
        ssize_t length = readlinkat(*folder, step, target, sizeof target);
        if (length < 0 || fstatat(*folder, step, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return cause;
        if (!S_ISLNK(status.st_mode) || !is_trusted(status.st_uid) || ++links > MOST_LINKS)
            return ELOOP;
        if (snprintf(detour, sizeof detour, "%s%.*s/%s", from_root ? "/" : "", (int)length, target,
                     rest ? rest : "") >= PATH_MAX)
            return ENAMETOOLONG;
        rest = memcpy(route, detour, PATH_MAX);
    }
    return 0;
}

static bool find_place(const char *path, struct place *place, struct kj_error *error)
{
    *place = (struct place){AT_FDCWD, path, geteuid() == 0 && !names_own_stream(path)};
    const char *slash = strrchr(path, '/');
    if (!place->guarded || !slash)
        return true;
    char route[PATH_MAX];
    place->name = slash[1] ? slash + 1 : ".";
    int length = snprintf(route, sizeof route, "%.*s", (int)(slash + 1 - path), path);
    int cause = length < PATH_MAX ? enter(&place->folder, route) : ENAMETOOLONG;
    if (!cause)
        return true;
    leave(place->folder);
    return refuse(path,
                  cause == ELOOP ? "it lies behind another user's link, which root does not follow"
                                 : strerror(cause),
                  error);
}

static bool is_only_name(const struct place *place, const struct stat *file)
{
    struct stat named;
    return fstatat(place->folder, place->name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           is_same(file, &named) && named.st_nlink == 1;
}

/* A file's second name may be a planted one, so root then writes a new file in its place. */
static int open_guarded(const struct place *place, int flags)
{
    int handle = openat(place->folder, place->name, flags | O_NOFOLLOW, 0666);
    struct stat status;
    if (handle < 0)
        return handle;
    if (fstat(handle, &status) == 0 &&
        (!S_ISREG(status.st_mode) || (is_only_name(place, &status) && ftruncate(handle, 0) == 0)))
        return handle;
    close(handle);
    if (unlinkat(place->folder, place->name, 0) != 0)
        return -1;
    return openat(place->folder, place->name, flags | O_EXCL, 0666);
}

static FILE *create_at(const struct place *place, const char *path, struct kj_error *error)
{
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC;
    int handle = place->guarded ? open_guarded(place, flags) : open(path, flags | O_TRUNC, 0666);
    FILE *file = handle < 0 ? NULL : fdopen(handle, "w");
    if (file)
        return file;
    refuse(path,
           place->guarded && errno == ELOOP ? "it is a link, which root does not follow"
                                            : strerror(errno),
           error);
    if (handle >= 0)
        close(handle);
    return NULL;
}

static bool keep_old(const struct place *place, const char *path, struct kj_error *error)
{
    char target[PATH_MAX], old[PATH_MAX + sizeof ".old"];
    const char *name = !place->guarded && realpath(path, target) ? target : place->name;
    snprintf(old, sizeof old, "%s.old", name);
    struct stat status;
    /* A full disk leaves an empty file, which must not displace the last good one. */
    if (names_own_stream(path) || fstatat(place->folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode) || !status.st_size ||
        renameat(place->folder, name, place->folder, old) == 0)
        return true;
    return KJ_FAIL(error, "cannot keep %s as %s: %s; name another file with -o", path, old,
                   strerror(errno));
}

static FILE *create(const char *path, bool keeping_old, struct kj_error *error)
{
    struct place place;
    if (!find_place(path, &place, error))
        return NULL;
    FILE *file =
        !keeping_old || keep_old(&place, path, error) ? create_at(&place, path, error) : NULL;
    leave(place.folder);
    return file;
}

FILE *kj_file_create(const char *path, struct kj_error *error)
{
    return create(path, false, error);
}

FILE *kj_file_create_keeping_old(const char *path, struct kj_error *error)
{
    return create(path, true, error);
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
           is_same(&first, &second);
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
    return fstat(fileno(held), &ours) == 0 && (stat(path, &named) != 0 || !is_same(&ours, &named));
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
