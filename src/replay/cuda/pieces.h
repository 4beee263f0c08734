/* Copies or compares any number of stretches of memory in one launch. */
#pragma once

#include "replay/cuda/storage.h"

#define KJ_COPY_KERNEL "kerjoule_copy"

enum { KJ_PIECE_BYTES = 64 * 1024, KJ_PIECE_ALIGNMENT = 16 };

struct kj_piece {
    uint64_t live, kept; /* the program's memory, and our copy */
    uint32_t bytes, differs;
};

struct kj_pieces {
    struct kj_piece *items;
    size_t count;
    struct kj_storage list; /* the items, where a kernel can read them */
};

struct kj_piece_kernels {
    void *module, *copy, *compare;
    void *stream;
};

bool kj_piece_kernels_load(struct kj_piece_kernels *kernels);
void kj_piece_kernels_unload(struct kj_piece_kernels *kernels);

/* Once the items are complete. */
bool kj_pieces_upload(struct kj_pieces *pieces, void *stream);
void kj_pieces_free(struct kj_pieces *pieces);

/* These only queue the copy. */
bool kj_pieces_keep(const struct kj_piece_kernels *kernels, const struct kj_pieces *pieces);
bool kj_pieces_put_back(const struct kj_piece_kernels *kernels, const struct kj_pieces *pieces);

/* Waits, and sets `differs` for the pieces that differ now. */
bool kj_pieces_compare(const struct kj_piece_kernels *kernels, struct kj_pieces *pieces);
