/* The linker puts these in place of a command's pipes, so no process is started. */
#include "fuzz/fuzz.h"
#include "os/feed.h"
#include "record/writer.h"
#include "sensors/sensors.h"

#include <stdio.h>
#include <string.h>

static const uint8_t *unsent, *end;
static size_t requests;

// NOLINTBEGIN(bugprone-reserved-identifier)
bool __wrap_kj_feed_open_command(struct kj_feed *feed, __attribute__((unused)) const char *command,
                                 __attribute__((unused)) struct kj_error *error)
{
    *feed = KJ_CLOSED_FEED;
    return true;
}

bool __wrap_kj_feed_request(__attribute__((unused)) const struct kj_feed *feed,
                            __attribute__((unused)) char byte)
{
    return ++requests;
}

enum kj_feed_event __wrap_kj_feed_read(__attribute__((unused)) struct kj_feed *feed, char *bytes,
                                       size_t *size, __attribute__((unused)) int64_t until_ns)
{
    size_t left = (size_t)(end - unsent), piece = requests ? 61 : KJ_FILE_HEADER_SIZE;
    *size = left < piece ? left : piece;
    memcpy(bytes, unsent, *size);
    unsent += *size;
    return left ? KJ_FEED_DATA : KJ_FEED_ENDED;
}
// NOLINTEND(bugprone-reserved-identifier)

bool record_agent(const uint8_t *data, size_t size, const char *path)
{
    static struct kj_writer writer;
    unsent = data;
    end = data + size;
    requests = 0;
    struct kj_sensor_options options = {.sysroot = ".", .remotes = {(const char *[]){"agent"}, 1}};
    struct kj_error error;
    struct kj_sensors *sensors = kj_sensors_open(&options, &error);
    if (!sensors)
        return false;
    FILE *file = fopen(path, "wb");
    kj_writer_start(&writer, kj_output_to_file, file);
    bool started = kj_sampler_start(sensors, kj_writer_sink(&writer), &error);
    kj_sensors_close(sensors);
    kj_writer_flush(&writer);
    fclose(file);
    return started;
}
