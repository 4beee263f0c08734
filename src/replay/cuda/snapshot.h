/* Device memory as it was before the program's launch, and as that launch left it. */
#pragma once

#include "replay/cuda/pieces.h"
#include "replay/cuda/reach.h"

struct kj_snapshot {
    struct kj_piece_kernels kernels;
    struct kj_storage on_device, on_host, result;
    struct kj_pieces all;           /* as before the launch */
    struct kj_pieces before, after; /* the pieces that it changed */
    int64_t changed_bytes;
};

/* In this order, around the program's launch. Neither changes the program's memory. */
bool kj_snapshot_take(struct kj_snapshot *snapshot, const struct kj_blocks *blocks, void *stream);
bool kj_snapshot_keep_changes(struct kj_snapshot *snapshot);

/* Queues a return to the state before the launch. */
bool kj_snapshot_rewind(const struct kj_snapshot *snapshot, void *stream);
/* After a repeat: whether a rewind undoes all that it did. */
bool kj_snapshot_rewind_suffices(struct kj_snapshot *snapshot);

/* Leaves all memory as the program's launch left it. */
bool kj_snapshot_restore(const struct kj_snapshot *snapshot);
void kj_snapshot_free(struct kj_snapshot *snapshot);
