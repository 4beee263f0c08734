#include "replay/cuda/snapshot.h"

#include "replay/list.h"

static uint64_t padded(uint64_t bytes)
{
    return (bytes + KJ_PIECE_ALIGNMENT - 1) / KJ_PIECE_ALIGNMENT * KJ_PIECE_ALIGNMENT;
}

static bool append(struct kj_pieces *pieces, struct kj_piece piece)
{
    if (!KJ_MAKE_ROOM(pieces->items, pieces->count))
        return false;
    pieces->items[pieces->count++] = piece;
    return true;
}

static bool cut_up(const struct kj_blocks *blocks, struct kj_pieces *pieces)
{
    for (size_t i = 0; i < blocks->count; i++) {
        struct kj_block block = blocks->items[i];
        for (uint64_t at = 0; at < block.size; at += KJ_PIECE_BYTES) {
            uint64_t bytes = block.size - at < KJ_PIECE_BYTES ? block.size - at : KJ_PIECE_BYTES;
            if (!append(pieces, (struct kj_piece){block.address + at, 0, (uint32_t)bytes, 0}))
                return false;
        }
    }
    return true;
}

/* Gives the pieces places from `address` on, and returns the room that they take. */
static uint64_t lay_out(struct kj_piece *items, size_t count, uint64_t address)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        items[i].kept = address + size;
        size += padded(items[i].bytes);
    }
    return size;
}

static bool find_room(struct kj_snapshot *snapshot)
{
    struct kj_piece *items = snapshot->all.items;
    size_t count = snapshot->all.count, fitting = 0;
    for (uint64_t spare = kj_spare_device_bytes();
         fitting < count && padded(items[fitting].bytes) <= spare; fitting++)
        spare -= padded(items[fitting].bytes);
    if (!kj_storage_on_device(&snapshot->on_device, lay_out(items, fitting, 0)))
        fitting = 0;
    lay_out(items, fitting, snapshot->on_device.address);
    if (fitting == count)
        return true;
    if (!kj_storage_on_host(&snapshot->on_host, lay_out(items + fitting, count - fitting, 0)))
        return false;
    lay_out(items + fitting, count - fitting, snapshot->on_host.address);
    return true;
}

static bool keep(const struct kj_snapshot *snapshot, struct kj_pieces *pieces)
{
    return kj_pieces_upload(pieces, snapshot->kernels.stream) &&
           kj_pieces_keep(&snapshot->kernels, pieces) &&
           kj_cu.StreamSynchronize(snapshot->kernels.stream) == 0;
}

bool kj_snapshot_take(struct kj_snapshot *snapshot, const struct kj_blocks *blocks, void *stream)
{
    snapshot->kernels.stream = stream;
    return kj_piece_kernels_load(&snapshot->kernels) && cut_up(blocks, &snapshot->all) &&
           find_room(snapshot) && keep(snapshot, &snapshot->all);
}

bool kj_snapshot_keep_changes(struct kj_snapshot *snapshot)
{
    if (!kj_pieces_compare(&snapshot->kernels, &snapshot->all))
        return false;
    for (size_t i = 0; i < snapshot->all.count; i++) {
        struct kj_piece piece = snapshot->all.items[i];
        if (piece.differs && !(append(&snapshot->before, piece) && append(&snapshot->after, piece)))
            return false;
    }
    struct kj_pieces *after = &snapshot->after;
    snapshot->changed_bytes = (int64_t)lay_out(after->items, after->count, 0);
    if (!kj_storage_anywhere(&snapshot->result, (uint64_t)snapshot->changed_bytes))
        return false;
    lay_out(after->items, after->count, snapshot->result.address);
    return kj_pieces_upload(&snapshot->before, snapshot->kernels.stream) && keep(snapshot, after);
}

bool kj_snapshot_rewind(const struct kj_snapshot *snapshot, void *stream)
{
    struct kj_piece_kernels kernels = snapshot->kernels;
    kernels.stream = stream;
    return kj_pieces_put_back(&kernels, &snapshot->before);
}

bool kj_snapshot_rewind_suffices(struct kj_snapshot *snapshot)
{
    bool same = kj_snapshot_rewind(snapshot, snapshot->kernels.stream) &&
                kj_pieces_compare(&snapshot->kernels, &snapshot->all);
    for (size_t i = 0; same && i < snapshot->all.count; i++)
        same = !snapshot->all.items[i].differs;
    return same;
}

bool kj_snapshot_restore(const struct kj_snapshot *snapshot)
{
    return kj_pieces_put_back(&snapshot->kernels, &snapshot->all) &&
           kj_pieces_put_back(&snapshot->kernels, &snapshot->after) &&
           kj_cu.StreamSynchronize(snapshot->kernels.stream) == 0;
}

void kj_snapshot_free(struct kj_snapshot *snapshot)
{
    kj_pieces_free(&snapshot->all);
    kj_pieces_free(&snapshot->before);
    kj_pieces_free(&snapshot->after);
    kj_storage_free(&snapshot->on_device);
    kj_storage_free(&snapshot->on_host);
    kj_storage_free(&snapshot->result);
    kj_piece_kernels_unload(&snapshot->kernels);
}
