#include "record/stream.h"

#include <stdlib.h>

static bool send_bytes(void *link, const void *bytes, size_t size)
{
    return kj_link_send(link, bytes, size);
}

bool kj_stream_open(struct kj_stream *stream, const char *source)
{
    const char *address = getenv(KJ_RECORDER_VARIABLE);
    stream->link.handle = -1;
    stream->writer.failed = true;
    if (!address || !kj_link_connect(&stream->link, address))
        return false;
    kj_writer_start(&stream->writer, send_bytes, &stream->link);
    kj_write(&stream->writer, KJ_RECORD_PROCESS,
             &(struct kj_process_record){kj_process_id(), source, kj_program_name(), kj_now_ns()});
    if (kj_writer_flush(&stream->writer))
        return true;
    kj_stream_abandon(stream);
    return false;
}

void kj_stream_close(struct kj_stream *stream)
{
    kj_write(&stream->writer, KJ_RECORD_END, &(struct kj_end_record){kj_now_ns()});
    kj_writer_flush(&stream->writer);
    kj_stream_abandon(stream);
}

void kj_stream_abandon(struct kj_stream *stream)
{
    stream->writer.failed = true;
    kj_link_close(&stream->link);
}
