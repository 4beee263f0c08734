/* The way from a hook, or the library, to the recorder. One thread at a time. */
#pragma once

#include "os/link.h"
#include "os/os.h"
#include "record/writer.h"

/* Holds the recorder's address while `kerjoule run` is recording. */
#define KJ_RECORDER_VARIABLE "KERJOULE_RECORDER"

/* Senders flush this often, which bounds what a kill can lose. */
#define KJ_FLUSH_INTERVAL_NS (250 * KJ_MILLISECOND)

/* Use kj_write and kj_writer_flush on `writer`. They wait while the recorder is behind; once it is
 * gone they do nothing and `writer.failed` is set. */
struct kj_stream {
    struct kj_link link;
    struct kj_writer writer;
};

/* False if nothing is recording. `source` is as in struct kj_process_record. */
bool kj_stream_open(struct kj_stream *stream, const char *source);
void kj_stream_close(struct kj_stream *stream);

/* For the child of a fork: lets go of the parent's stream without sending anything. */
void kj_stream_abandon(struct kj_stream *stream);
