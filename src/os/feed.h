/* Bytes from a serial port or a shell command. No call waits longer than it is told to. */
#pragma once

#include "os/error.h"

#include <stddef.h>
#include <stdint.h>

enum kj_feed_event { KJ_FEED_QUIET, KJ_FEED_DATA, KJ_FEED_COMPLAINT, KJ_FEED_ENDED };

struct kj_feed {
    int data, requests, complaints; /* handles; -1 for those that it lacks */
    int process;                    /* 0 for a port */
};

#define KJ_CLOSED_FEED ((struct kj_feed){-1, -1, -1, 0})

/* Whether the text names a device, present or not, rather than a program. */
bool kj_is_port(const char *path);

/* Eight data bits, no parity, one stop bit. */
bool kj_feed_open_port(struct kj_feed *feed, const char *path, unsigned baud,
                       struct kj_error *error);

/* The command has no terminal, so Ctrl-C does not reach it. Under sudo it runs as the user. */
bool kj_feed_open_command(struct kj_feed *feed, const char *command, struct kj_error *error);

/* `size` goes in as the capacity. A complaint is bytes from a command's standard error. */
enum kj_feed_event kj_feed_read(struct kj_feed *feed, char *bytes, size_t *size, int64_t until_ns);

/* Sends a byte to a command's standard input, if that can be done at once. */
bool kj_feed_request(const struct kj_feed *feed, char byte);

/* Ends the command and whatever it started. */
void kj_feed_close(struct kj_feed *feed);
