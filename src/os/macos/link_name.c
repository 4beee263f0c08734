/* Every socket's name is a file here. A listener removes its own when it closes, and those that
 * killed ones left behind when it opens. */
#include "os/posix/native.h"

#include <glob.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not TMPDIR, which a program may change, and which may be too long for a socket's name. */
#define FOLDER "/tmp/"
/* An address goes on with its listener's process id. */
#define STEM FOLDER "kerjoule-"

static struct claim {
    struct claim *next;
    atomic_int listener;
    struct sockaddr_un name;
} * _Atomic claims;

struct sockaddr_un kj_link_name(const char *address)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path, sizeof name.sun_path, FOLDER "%s", address);
    return name;
}

static pid_t owner_of(const char *path)
{
    return (pid_t)strtol(path + strlen(STEM), NULL, 10);
}

static bool is_left_over(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_uid == geteuid() &&
           kill(owner_of(path), 0) != 0 && errno == ESRCH;
}

static void remove_left_overs(void)
{
    glob_t found = {0};
    glob(STEM "[1-9]*-*", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (is_left_over(found.gl_pathv[i]))
            unlink(found.gl_pathv[i]);
    globfree(&found);
}

void kj_link_name_claim(int listener, const struct sockaddr_un *name)
{
    remove_left_overs();
    struct claim *claim = calloc(1, sizeof *claim);
    if (!claim)
        return;
    claim->listener = listener;
    claim->name = *name;
    while (!atomic_compare_exchange_weak(&claims, &claim->next, claim))
        continue;
}

void kj_link_name_release(int handle)
{
    for (struct claim *claim = claims; claim; claim = claim->next) {
        if (claim->listener == handle && owner_of(claim->name.sun_path) == getpid()) {
            unlink(claim->name.sun_path);
            claim->listener = -1;
        }
    }
}
