#include "replay/cuda/pieces.h"

#include <stdlib.h>

/* One block takes one piece, from `from` to `to`: 16 bytes at a time where both are aligned, and
 * then byte by byte. The driver compiles this for whatever GPU there is. */
#define KERNEL(name, on_vector, on_byte, at_end)                                                   \
    ".visible .entry " name "(.param .u64 list, .param .u32 backwards) {\n"                        \
    ".reg .pred p, differs; .reg .u32 n, x, y;\n"                                                  \
    ".reg .u64 piece, live, kept, from, to, bytes, wide, first, step, i, a, b, v<4>;\n"            \
    "ld.param.u64 piece, [list]; mov.u32 n, %ctaid.x; mad.wide.u32 piece, n, 24, piece;\n"         \
    "ld.global.u64 live, [piece]; ld.global.u64 kept, [piece+8];\n"                                \
    "ld.global.u32 n, [piece+16]; cvt.u64.u32 bytes, n;\n"                                         \
    "ld.param.u32 n, [backwards]; setp.ne.u32 p, n, 0;\n"                                          \
    "selp.u64 from, kept, live, p; selp.u64 to, live, kept, p;\n"                                  \
    "mov.u32 n, %tid.x; cvt.u64.u32 first, n; mov.u32 n, %ntid.x; cvt.u64.u32 step, n;\n"          \
    "or.b64 a, from, to; and.b64 a, a, 15; setp.eq.u64 p, a, 0;\n"                                 \
    "and.b64 wide, bytes, -16; selp.u64 wide, wide, 0, p;\n"                                       \
    "setp.ne.u64 differs, a, a; shl.b64 i, first, 4;\n"                                            \
    "VECTORS: setp.ge.u64 p, i, wide; @p bra REST;\n"                                              \
    "add.u64 a, from, i; add.u64 b, to, i; ld.global.v2.u64 {v0, v1}, [a];\n" on_vector            \
    "mad.lo.u64 i, step, 16, i; bra VECTORS;\n"                                                    \
    "REST: add.u64 i, wide, first;\n"                                                              \
    "BYTES: setp.ge.u64 p, i, bytes; @p bra DONE;\n"                                               \
    "add.u64 a, from, i; add.u64 b, to, i; ld.global.u8 x, [a];\n" on_byte                         \
    "add.u64 i, i, step; bra BYTES;\n"                                                             \
    "DONE: " at_end "ret; }\n"

// clang-format off
static const char source[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
    KERNEL(KJ_COPY_KERNEL,
           "st.global.v2.u64 [b], {v0, v1};\n",
           "st.global.u8 [b], x;\n",
           "")
    KERNEL("kerjoule_compare",
           "ld.global.v2.u64 {v2, v3}, [b];\n"
           "setp.ne.or.u64 differs, v0, v2, differs; setp.ne.or.u64 differs, v1, v3, differs;\n",
           "ld.global.u8 y, [b]; setp.ne.or.u32 differs, x, y, differs;\n",
           "mov.u32 x, 1; @differs st.global.u32 [piece+20], x;\n");
// clang-format on

bool kj_piece_kernels_load(struct kj_piece_kernels *kernels)
{
    return kj_cu.ModuleLoadData(&kernels->module, source) == 0 &&
           kj_cu.ModuleGetFunction(&kernels->copy, kernels->module, KJ_COPY_KERNEL) == 0 &&
           kj_cu.ModuleGetFunction(&kernels->compare, kernels->module, "kerjoule_compare") == 0;
}

void kj_piece_kernels_unload(struct kj_piece_kernels *kernels)
{
    if (kernels->module)
        kj_cu.ModuleUnload(kernels->module);
}

static size_t list_bytes(const struct kj_pieces *pieces)
{
    return pieces->count * sizeof *pieces->items;
}

bool kj_pieces_upload(struct kj_pieces *pieces, void *stream)
{
    if (!pieces->count)
        return true;
    for (size_t i = 0; i < pieces->count; i++)
        pieces->items[i].differs = 0;
    return (pieces->list.address || kj_storage_anywhere(&pieces->list, list_bytes(pieces))) &&
           kj_cu.MemcpyAsync(pieces->list.address, (uintptr_t)pieces->items, list_bytes(pieces),
                             stream) == 0 &&
           kj_cu.StreamSynchronize(stream) == 0;
}

void kj_pieces_free(struct kj_pieces *pieces)
{
    kj_storage_free(&pieces->list);
    free(pieces->items);
    *pieces = (struct kj_pieces){0};
}

static bool run(void *kernel, void *stream, const struct kj_pieces *pieces, uint32_t backwards)
{
    struct kj_launch_config config = {
        .grid = {(unsigned)pieces->count, 1, 1}, .block = {1024, 1, 1}, .stream = stream};
    uint64_t list = pieces->list.address;
    return !pieces->count ||
           kj_cu.LaunchKernelEx(&config, kernel, (void *[]){&list, &backwards}, NULL) == 0;
}

bool kj_pieces_keep(const struct kj_piece_kernels *kernels, const struct kj_pieces *pieces)
{
    return run(kernels->copy, kernels->stream, pieces, false);
}

bool kj_pieces_put_back(const struct kj_piece_kernels *kernels, const struct kj_pieces *pieces)
{
    return run(kernels->copy, kernels->stream, pieces, true);
}

bool kj_pieces_compare(const struct kj_piece_kernels *kernels, struct kj_pieces *pieces)
{
    return !pieces->count || (kj_pieces_upload(pieces, kernels->stream) &&
                              run(kernels->compare, kernels->stream, pieces, false) &&
                              kj_cu.MemcpyAsync((uintptr_t)pieces->items, pieces->list.address,
                                                list_bytes(pieces), kernels->stream) == 0 &&
                              kj_cu.StreamSynchronize(kernels->stream) == 0);
}
