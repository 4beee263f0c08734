/* Our own streams, on the whole GPU or on some of its multiprocessors. What runs on them is timed
 * for us. */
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

/* Takes an activity record if it is one of ours. Until the first burst it only renames it: saving
 * draws power beside the program's own launch, which the recording must explain. */
bool kj_streams_claim(struct kj_kind_record *kind, const struct kj_launch_record *launch);

/* Our streams must be idle for these. */
void kj_streams_collect(void);
void kj_streams_begin_burst(void);
/* Waits for the records of that many launches, and sets kernel_ns and rewind_ns. */
bool kj_streams_read_times(int64_t launches, struct kj_burst_times *times);
