/* A byte stream between two processes of one user on one machine. It uses no port, leaves no
 * file, and is not inherited across exec. */
#pragma once

#include "os/error.h"

#include <stddef.h>
#include <stdint.h>

enum { KJ_ADDRESS_SIZE = 64 };

struct kj_link {
    int handle; /* -1 when closed */
    /* A program may close our handle and get its number back for a file of its own. */
    uint64_t identity;
};

bool kj_link_listen(struct kj_link *listener, char address[KJ_ADDRESS_SIZE],
                    struct kj_error *error);
/* For a listener that is ready. Turns away other users. */
bool kj_link_accept(const struct kj_link *listener, struct kj_link *link, struct kj_error *error);
bool kj_link_connect(struct kj_link *link, const char *address);
void kj_link_close(struct kj_link *link);

/* Sends everything. Fails if the other end is gone, or has taken nothing for ten seconds. */
bool kj_link_send(const struct kj_link *link, const void *bytes, size_t size);
/* Waits for some bytes; 0 means that the other end is gone. */
size_t kj_link_receive(const struct kj_link *link, void *bytes, size_t capacity);

/* Waits until the time, a signal, or one of the links can be read; marks those that can. */
bool kj_link_wait(const struct kj_link *links, bool *ready, size_t count, int64_t until_ns);
