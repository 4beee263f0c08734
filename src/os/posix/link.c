#include "os/link.h"

#include "os/posix/native.h"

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
    if (handle < 0) {
        *link = (struct kj_link){.handle = -1};
        return false;
    }
    *link = (struct kj_link){.handle = handle, .identity = identify(handle)};
    /* On macOS this fails once the other end has gone, though what it sent can still be read. */
    struct timeval limit = {.tv_sec = STALL_LIMIT_S};
    setsockopt(handle, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    return true;
}

/* Anyone may reach a name, or take one, so each end checks who is at the other. */
static bool peer_is_trusted(int handle)
{
    uid_t peer;
    return kj_peer_user(handle, &peer) && (peer == geteuid() || peer == 0);
}

bool kj_link_listen(struct kj_link *listener, char address[KJ_ADDRESS_SIZE], struct kj_error *error)
{
    snprintf(address, KJ_ADDRESS_SIZE, "kerjoule-%" PRIu32 "-%" PRIx64, kj_process_id(),
             (uint64_t)kj_now_ns());
    struct sockaddr_un name = kj_link_name(address);
    if (adopt(listener, kj_socket()) &&
        bind(listener->handle, (struct sockaddr *)&name, sizeof name) == 0 &&
        listen(listener->handle, SOMAXCONN) == 0) {
        kj_link_name_claim(listener->handle, &name);
        return true;
    }
    kj_set_error(error, "cannot open a local socket: %s", strerror(errno));
    kj_link_close(listener);
    return false;
}

bool kj_link_accept(const struct kj_link *listener, struct kj_link *link, struct kj_error *error)
{
    if (!adopt(link, kj_accept(listener->handle)))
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
    struct sockaddr_un name = kj_link_name(address);
    if (adopt(link, kj_socket()) &&
        KJ_RETRY(connect(link->handle, (struct sockaddr *)&name, sizeof name)) == 0 &&
        peer_is_trusted(link->handle))
        return true;
    kj_link_close(link);
    return false;
}

void kj_link_close(struct kj_link *link)
{
    if (is_ours(link)) {
        kj_link_name_release(link->handle);
        close(link->handle);
    }
    link->handle = -1;
}

bool kj_link_send(const struct kj_link *link, const void *bytes, size_t size)
{
    if (!is_ours(link))
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t sent =
            KJ_RETRY(send(link->handle, (const char *)bytes + done, size - done, MSG_NOSIGNAL));
        if (sent <= 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

size_t kj_link_receive(const struct kj_link *link, void *bytes, size_t capacity)
{
    ssize_t got = is_ours(link) ? KJ_RETRY(recv(link->handle, bytes, capacity, 0)) : 0;
    return got > 0 ? (size_t)got : 0;
}

bool kj_link_wait(const struct kj_link *links, bool *ready, size_t count, int64_t until_ns)
{
    struct pollfd *watched = calloc(count, sizeof *watched);
    for (size_t i = 0; watched && i < count; i++)
        watched[i] = (struct pollfd){.fd = links[i].handle, .events = POLLIN};
    bool any = watched && kj_poll(watched, count, until_ns) > 0;
    for (size_t i = 0; i < count; i++)
        ready[i] = any && watched[i].revents;
    free(watched);
    return any;
}
