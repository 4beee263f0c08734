/* Takes in the streams of every hooked process, on a thread of its own. */
#pragma once

#include "os/error.h"
#include "record/records.h"

#include <stddef.h>

struct kj_collector_calls {
    /* A whole chunk. Each connection is a stream, numbered from 1. */
    void (*chunk)(void *context, uint32_t stream, const uint8_t *payload, size_t size);
    void (*note)(void *context, const char *text);
    void (*tick)(void *context); /* about every KJ_FLUSH_INTERVAL_NS */
    void *context;
};

/* Puts its address in the environment. */
struct kj_collector *kj_collector_start(struct kj_collector_calls calls, struct kj_error *error);

/* Takes what has been sent so far, and hangs up. */
void kj_collector_stop(struct kj_collector *collector);
