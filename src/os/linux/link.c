#include "os/link.h"

#include "os/os.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { STALL_LIMIT_S = 10 };

static uint64_t identify(int handle)
{
    struct stat status;
    return fstat(handle, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : UINT64_MAX;
}

static bool is_ours(const struct kj_link *link)
{
    return link->handle >= 0 && identify(link->handle) == link->identity;
}

static bool adopt(struct kj_link *link, int handle)
{
    *link = (struct kj_link){.handle = handle, .identity = identify(handle)};
    struct timeval limit = {.tv_sec = STALL_LIMIT_S};
    return handle >= 0 && setsockopt(handle, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0;
}

/* The leading zero byte keeps the name out of the file system. */
static struct sockaddr_un abstract_name(const char *address)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "%s", address);
    return name;
}

/* Anyone can reach an abstract name, so each end checks who is at the other. */
static bool peer_is_trusted(int handle)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(handle, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

bool kj_link_listen(struct kj_link *listener, char address[KJ_ADDRESS_SIZE], struct kj_error *error)
{
    snprintf(address, KJ_ADDRESS_SIZE, "kerjoule-%" PRIu32 "-%" PRIx64, kj_process_id(),
             (uint64_t)kj_now_ns());
    struct sockaddr_un name = abstract_name(address);
    if (adopt(listener, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) &&
        bind(listener->handle, (struct sockaddr *)&name, sizeof name) == 0 &&
        listen(listener->handle, SOMAXCONN) == 0)
        return true;
    kj_set_error(error, "cannot open a local socket: %s", strerror(errno));
    kj_link_close(listener);
    return false;
}

bool kj_link_accept(const struct kj_link *listener, struct kj_link *link, struct kj_error *error)
{
    if (!adopt(link, accept4(listener->handle, NULL, NULL, SOCK_CLOEXEC)))
        kj_set_error(error, "%s", strerror(errno));
    else if (!peer_is_trusted(link->handle))
        kj_set_error(error, "it belongs to another user");
    else
        return true;
    kj_link_close(link);
    return false;
}

bool kj_link_connect(struct kj_link *link, const char *address)
{
    struct sockaddr_un name = abstract_name(address);
    if (adopt(link, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) &&
        TEMP_FAILURE_RETRY(connect(link->handle, (struct sockaddr *)&name, sizeof name)) == 0 &&
        peer_is_trusted(link->handle))
        return true;
    kj_link_close(link);
    return false;
}

void kj_link_close(struct kj_link *link)
{
    if (is_ours(link))
        close(link->handle);
    link->handle = -1;
}

bool kj_link_send(const struct kj_link *link, const void *bytes, size_t size)
{
    if (!is_ours(link))
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t sent = TEMP_FAILURE_RETRY(
            send(link->handle, (const char *)bytes + done, size - done, MSG_NOSIGNAL));
        if (sent <= 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

size_t kj_link_receive(const struct kj_link *link, void *bytes, size_t capacity)
{
    ssize_t got = is_ours(link) ? TEMP_FAILURE_RETRY(recv(link->handle, bytes, capacity, 0)) : 0;
    return got > 0 ? (size_t)got : 0;
}

bool kj_link_wait(const struct kj_link *links, bool *ready, size_t count, int64_t until_ns)
{
    struct pollfd *watched = calloc(count, sizeof *watched);
    for (size_t i = 0; watched && i < count; i++)
        watched[i] = (struct pollfd){.fd = links[i].handle, .events = POLLIN};
    int64_t left_ns = until_ns - kj_now_ns();
    struct timespec left = {0};
    if (left_ns > 0)
        left = (struct timespec){.tv_sec = left_ns / KJ_SECOND, .tv_nsec = left_ns % KJ_SECOND};
    bool any = watched && ppoll(watched, count, &left, NULL) > 0;
    for (size_t i = 0; i < count; i++)
        ready[i] = any && watched[i].revents;
    free(watched);
    return any;
}
