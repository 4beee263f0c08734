/* Our own streams, on the whole GPU or on some of its multiprocessors. What runs on them is timed
 * for us, and kept out of the recording. */
#pragma once

#include "replay/cuda/launch.h"
#include "replay/replay.h"

/* The stream for a number of units, or with 0 for the whole GPU. NULL if there is none. */
void *kj_stream_for(uint32_t units);

bool kj_streams_open(const struct kj_cuda_launch *launch);
size_t kj_streams_partition(const struct kj_cuda_launch *launch,
                            struct kj_partition partitions[KJ_MAX_PARTITIONS]);
void kj_streams_close(void);
/* Without a call to the driver. */
void kj_streams_abandon(void);

/* Takes an activity record if it is one of ours. */
bool kj_streams_claim(const char *symbol, const struct kj_launch_record *launch);

/* Forgets the times so far. Our streams must be idle for both calls. */
void kj_streams_reset_times(void);
/* Waits for the records of that many launches, and sets kernel_ns and rewind_ns. */
bool kj_streams_read_times(int64_t launches, struct kj_burst_times *times);
