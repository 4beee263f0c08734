#include "record/load.h"

#include "os/memory.h"
#include "record/builder.h"
#include "record/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const int64_t MOST_GIB = 8;

struct loader {
    struct kj_recording *recording;
    struct kj_builder *builder;
    struct kj_reader reader;
    struct kj_error excess; /* a clause, once a limit is passed */
};

bool kj_recording_fits(const struct kj_recording *recording, size_t machines,
                       struct kj_error *excess)
{
    const struct {
        const char *what;
        size_t count, most;
    } limits[] = {
        {"sensors", recording->series_count, 2048 * machines},
        {"devices, counting each once for every process", recording->device_count, 250000},
        {"kinds of launch", recording->kind_count, 4000000},
        {"launches", recording->launch_count, 500000000},
        {"facts", recording->fact_count, 10000},
    };
    for (size_t i = 0; i < KJ_COUNT(limits); i++)
        if (limits[i].count > limits[i].most)
            return KJ_FAIL(excess, "more than %zu %s", limits[i].most, limits[i].what);
    return true;
}

static bool size_fits(struct loader *loader, int64_t bytes)
{
    return bytes <= MOST_GIB << 30 || KJ_FAIL(&loader->excess, "more than %d GiB", (int)MOST_GIB);
}

static bool take_chunk(void *context, uint32_t stream, const uint8_t *payload, size_t size)
{
    struct loader *loader = context;
    struct kj_sink sink = kj_builder_sink(loader->builder, stream);
    bool decoded = kj_decode(payload, size, &sink);
    return kj_recording_fits(loader->recording, 1, &loader->excess) &&
           size_fits(loader, (int64_t)loader->reader.sound_bytes) && decoded &&
           kj_builder_is_sound(loader->builder);
}

/* 0 for a pipe. */
static int64_t size_of(FILE *file)
{
    int64_t size = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : 0;
    return size > 0 && fseeko(file, 0, SEEK_SET) == 0 && size < INT64_MAX ? size : 0;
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
    struct loader *loader = KJ_NEW(struct loader, 1);
    loader->recording = recording;
    loader->builder = kj_builder_new(recording, 0);
    kj_reader_start(&loader->reader, take_chunk, loader);
    struct kj_error damage;
    bool whole = size_fits(loader, size_of(file)) && feed_file(&loader->reader, file, &damage);
    uint64_t sound_bytes = loader->reader.sound_bytes;
    struct kj_error excess = loader->excess;
    kj_builder_free(loader->builder);
    free(loader);
    fclose(file);

    if (*excess.text)
        return KJ_FAIL(error, "%s is too large: it has %s; record a smaller part of the program",
                       path, excess.text);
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
