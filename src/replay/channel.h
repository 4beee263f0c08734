/* What `kerjoule bench` and a replaying process say to each other. The process speaks first, and
 * the command answers every message. A 32-bit program may be at one end, so
 * 64-bit fields sit at multiples of eight. */
#pragma once

#include "os/link.h"
#include "replay/replay.h"

/* Holds the command's address while `kerjoule bench` is running. */
#define KJ_BENCH_VARIABLE "KERJOULE_BENCH"

enum kj_message_type {
    KJ_MESSAGE_OFFER = 1, /* with the symbol */
    KJ_MESSAGE_READY,
    KJ_MESSAGE_TIMES,   /* with the reason, if the burst failed */
    KJ_MESSAGE_END,     /* with the reason, if it refused */
    KJ_MESSAGE_DECLINE, /* from here on, the command's */
    KJ_MESSAGE_ACCEPT,
    KJ_MESSAGE_BURST,
    KJ_MESSAGE_ENOUGH,
};

enum { KJ_MESSAGE_TEXT_SIZE = 32 * 1024 + 1 };

struct kj_message {
    uint32_t type, text_size;
    union {
        struct {
            int64_t size;
            struct kj_device_info device;
            bool only_if_named;
        } offer;
        struct {
            int64_t rewind_bytes, partition_count;
            struct {
                int64_t units, size;
            } partitions[KJ_MAX_PARTITIONS];
        } ready;
        struct kj_burst_times times;
        bool passing;           /* END */
        int64_t offer_again_ns; /* DECLINE: how long from now */
        bool with_partitions;   /* ACCEPT */
        struct kj_burst_order burst;
    };
};

/* `text` may be NULL. */
bool kj_message_send(const struct kj_link *link, struct kj_message message, const char *text);
/* Waits for a whole message. `text` takes KJ_MESSAGE_TEXT_SIZE bytes, or is NULL to allow none. */
bool kj_message_receive(const struct kj_link *link, struct kj_message *message, char *text);
