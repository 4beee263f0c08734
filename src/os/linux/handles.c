#include "os/posix/native.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

int kj_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

int kj_accept(int listener)
{
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
}

int kj_socketpair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
}

int kj_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC);
}

int kj_poll(struct pollfd *watched, size_t count, int64_t until_ns)
{
    struct timespec left = kj_time_left(until_ns);
    return ppoll(watched, count, &left, NULL);
}

bool kj_peer_user(int handle, uid_t *user)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(handle, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    *user = peer.uid;
    return true;
}
