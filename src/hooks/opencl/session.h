/* The stream to the recorder, and the thread that keeps it up to date. Neither exists until the
 * program uses OpenCL. A new stream is opened after a fork, or if work follows kj_cl_finish. */
#pragma once

#include "record/stream.h"

#include <stdatomic.h>

/* Starts recording if need be. False if there is no recorder. */
bool kj_cl_recording(void);

/* Sends what has finished and closes the stream. It waits for no kernel, and may be called from a
 * signal handler or after vfork. */
void kj_cl_finish(void);

/* The lock also guards the tables of devices and kinds. No OpenCL call is made under it. */
struct kj_writer *kj_cl_lock_stream(void);
void kj_cl_unlock_stream(void);

void kj_cl_note(const char *sentence);

#define KJ_CL_NOTE_ONCE(sentence)                                                                  \
    do {                                                                                           \
        static atomic_flag said_ = ATOMIC_FLAG_INIT;                                               \
        if (!atomic_flag_test_and_set(&said_))                                                     \
            kj_cl_note(sentence);                                                                  \
    } while (0)

enum kj_cl_loss { KJ_CL_UNTIMED, KJ_CL_UNFINISHED, KJ_CL_NO_MEMORY, KJ_CL_LOSSES };

void kj_cl_lose(enum kj_cl_loss cause);
