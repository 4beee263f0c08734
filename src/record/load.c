#include "record/load.h"

#include "os/memory.h"
#include "record/builder.h"
#include "record/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool take_chunk(void *builder, uint32_t stream, const uint8_t *payload, size_t size)
{
    struct kj_sink sink = kj_builder_sink(builder, stream);
    return kj_decode(payload, size, &sink) && kj_builder_is_sound(builder);
}

static bool feed_file(struct kj_reader *reader, FILE *file, struct kj_error *damage)
{
    char block[64 * 1024];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        if (!kj_reader_feed(reader, block, size, damage))
            return false;
    if (ferror(file))
        return KJ_FAIL(damage, "%s", strerror(errno));
    if (!reader->sound_bytes)
        return KJ_FAIL(damage, reader->held ? "it is not a kerjoule recording" : "it is empty");
    return !reader->held || KJ_FAIL(damage, "it ends in the middle of a chunk");
}

bool kj_recording_load(struct kj_recording *recording, const char *path, struct kj_error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return KJ_FAIL(error, "cannot open %s: %s; `kerjoule run` makes a recording", path,
                       strerror(errno));
    struct kj_builder *builder = kj_builder_new(recording, 0);
    struct kj_reader *reader = KJ_NEW(struct kj_reader, 1);
    kj_reader_start(reader, take_chunk, builder);
    struct kj_error damage;
    bool whole = feed_file(reader, file, &damage);
    uint64_t sound_bytes = reader->sound_bytes;
    free(reader);
    kj_builder_free(builder);
    fclose(file);

    if (!sound_bytes)
        return KJ_FAIL(error, "cannot read %s: %s; a saved log goes after --power", path,
                       damage.text);
    if (!whole)
        kj_recording_add_note(recording, kj_format("%s is damaged after byte %" PRIu64
                                                   ": %s. This report covers what "
                                                   "came before; record again for the rest.",
                                                   path, sound_bytes, damage.text));
    if (!isnan(recording->start_s))
        kj_recording_shift(recording, -recording->start_s);
    return true;
}
