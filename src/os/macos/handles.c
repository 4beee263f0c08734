/* Lifts select's limit of 1024 handles. */
#define _DARWIN_UNLIMITED_SELECT
#include "os/posix/native.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

static int keep_from_exec(int handle)
{
    if (handle >= 0)
        fcntl(handle, F_SETFD, FD_CLOEXEC);
    return handle;
}

/* The usual buffers, of 8 KiB, would make a busy program wait for the recorder. */
static int prepare_socket(int handle)
{
    const int on = 1, room = 256 * 1024;
    if (handle >= 0) {
        setsockopt(handle, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
        setsockopt(handle, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
        setsockopt(handle, SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
    }
    return keep_from_exec(handle);
}

int kj_socket(void)
{
    return prepare_socket(socket(AF_UNIX, SOCK_STREAM, 0));
}

int kj_accept(int listener)
{
    return prepare_socket(accept(listener, NULL, NULL));
}

int kj_socketpair(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return -1;
    prepare_socket(ends[0]);
    prepare_socket(ends[1]);
    /* send does not heed MSG_DONTWAIT here. */
    return fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

int kj_pipe(int ends[2])
{
    if (pipe(ends) != 0)
        return -1;
    keep_from_exec(ends[0]);
    keep_from_exec(ends[1]);
    return 0;
}

/* By select, because poll does not work on devices such as serial ports. */
int kj_poll(struct pollfd *watched, size_t count, int64_t until_ns)
{
    int limit = 0;
    for (size_t i = 0; i < count; i++)
        limit = watched[i].fd >= limit ? watched[i].fd + 1 : limit;
    fd_set *readable = calloc((size_t)limit / FD_SETSIZE + 1, sizeof *readable);
    if (!readable)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (watched[i].fd >= 0)
            FD_SET(watched[i].fd, readable);
    struct timespec left = kj_time_left(until_ns);
    int ready = pselect(limit, readable, NULL, NULL, &left, NULL);
    for (size_t i = 0; i < count; i++)
        watched[i].revents =
            ready > 0 && watched[i].fd >= 0 && FD_ISSET(watched[i].fd, readable) ? POLLIN : 0;
    free(readable);
    return ready;
}

bool kj_peer_user(int handle, uid_t *user)
{
    gid_t group;
    return getpeereid(handle, user, &group) == 0;
}
