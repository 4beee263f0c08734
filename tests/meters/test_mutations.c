/* Damaged input must end in a result or a message. The sanitizers catch the rest. */
#include "record/writer.h"
#include "sensors/external/board.h"
#include "sensors/external/line.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROOM = 8192 };
static unsigned seed = 1;

static size_t below(size_t limit)
{
    return (size_t)rand_r(&seed) % limit;
}

/* Changes, drops or repeats a few stretches, and returns the new size. */
static size_t mutate(char bytes[ROOM], const void *original, size_t size)
{
    memcpy(bytes, original, size);
    for (size_t edits = 1 + below(3); edits-- && size > 1;) {
        size_t at = below(size), length = below(size - at < 24 ? size - at : 24), kind = below(4);
        if (kind < 2) {
            bytes[at] = kind ? bytes[below(size)] : (char)below(256);
        } else if (kind == 2) {
            memmove(bytes + at, bytes + at + length, size - at - length);
            size -= length;
        } else {
            for (size_t copies = 1 + below(20); copies--; size += length)
                memmove(bytes + at + length, bytes + at, size - at);
        }
    }
    bytes[size] = 0;
    return size;
}

UNIT_TEST(a_damaged_board_file_is_sound_or_refused_by_name)
{
    static const char text[] =
        "[board]\nname = kit\nbus = 219\ncovers = board\ntotal = a + b ; both\n"
        "[chip x]\ntype = ltc2990\naddress = 0x4c\nchannels = vcc, temperature\n"
        "[chip y]\ntype = ina3221\naddress = 64\n"
        "[rail a]\nsense = x.v1-v2\nshunt_ohm = 0.01\nvoltage = x.v3\ndivider = 4\n"
        "[rail b]\nsense = y.shunt2\nshunt_ohm = 2e-3\nvoltage_v = 12\n";
    static struct kj_board board;
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        char bytes[ROOM];
        struct kj_error error;
        FILE *file = fmemopen(bytes, mutate(bytes, text, strlen(text)), "r");
        memset(&board, 0, sizeof board);
        bool sound = kj_board_read(&board, file, "kit.ini", &error);
        fclose(file);
        accepted += sound;
        assert_true(sound || !strncmp(error.text, "kit.ini", strlen("kit.ini")));
        for (unsigned i = 0; sound && i < board.rail_count; i++) {
            const struct kj_tap *sense = &board.rails[i].sense;
            if (!kj_rail_lacks(&board.rails[i]))
                assert_true(board.chips[sense->chip].used >> sense->channel & 1);
        }
    }
    assert_in_range(accepted, 200, 19000);
}

UNIT_TEST(a_damaged_line_is_read_within_its_bounds)
{
    static const char text[] = "2031-05-06 07:08:09 t=15 ms; Bus_V: 12,5 V, I=-2.5e+3mA nan";
    int readings = 0;
    for (int round = 0; round < 20000; round++) {
        char bytes[ROOM];
        mutate(bytes, text, strlen(text));
        char *exact = strdup(bytes);
        struct kj_line line = kj_parse_line(exact, &(struct kj_columns){0}, false);
        free(exact);
        assert_in_range(line.columns.count, 0, KJ_MOST_COLUMNS);
        readings += line.kind == KJ_LINE_READING;
    }
    assert_in_range(readings, 200, 19900);
}

struct seen {
    uint32_t sensors;
    int readings;
};

static void check_record(void *context, enum kj_record_type type, const void *record)
{
    struct seen *seen = context;
    if (type == KJ_RECORD_SENSOR) {
        assert_in_range(((const struct kj_sensor_info *)record)->id, 1, seen->sensors + 1);
        seen->sensors += ((const struct kj_sensor_info *)record)->id > seen->sensors;
    } else if (type == KJ_RECORD_READING) {
        assert_in_range(((const struct kj_reading_record *)record)->sensor, 1, seen->sensors);
        seen->readings++;
    } else {
        assert_true(type == KJ_RECORD_CLOCK || type == KJ_RECORD_GAP || type == KJ_RECORD_NOTE ||
                    type == KJ_RECORD_FACT);
    }
}

/* Leaves a chunk's records in the writer, unsent. */
static size_t compose(struct kj_writer *writer, uint32_t answer)
{
    struct kj_sensor_info info = {.id = 3, .name = "meter:m", .quantity = KJ_POWER, .scale = 1};
    kj_write(writer, KJ_RECORD_FACT, &(struct kj_fact_record){KJ_AGENT_HOST, "pi"});
    kj_write(writer, KJ_RECORD_FACT, &(struct kj_fact_record){KJ_AGENT_SETTLE, "10"});
    kj_write(writer, KJ_RECORD_SENSOR, &info);
    for (int i = 1; i < 9; i++)
        kj_write(writer, KJ_RECORD_READING,
                 &(struct kj_reading_record){3, i == 4, i * KJ_SECOND, 7});
    kj_write(writer, KJ_RECORD_GAP, &(struct kj_gap_record){0, 1, INT64_MAX, "it slept"});
    kj_write(writer, KJ_RECORD_CLOCK, &(struct kj_clock_record){answer, 0, 0, INT64_MIN});
    size_t size = writer->used;
    writer->used = 0;
    return size;
}

/* Damage inside chunks gets a good checksum, so that it reaches the decoder and beyond. */
static void write_stream(const char *path)
{
    static struct kj_writer composer, writer;
    FILE *file = fopen(path, "wb"), *nowhere = fopen("/dev/null", "wb");
    kj_writer_start(&writer, kj_output_to_file, file);
    for (uint32_t chunk = 1; chunk <= 12; chunk++) {
        char bytes[ROOM];
        kj_writer_start(&composer, kj_output_to_file, nowhere);
        size_t size = compose(&composer, chunk);
        const uint8_t *payload = composer.chunk + KJ_CHUNK_HEADER_SIZE;
        if (below(3))
            kj_writer_relay(&writer, 0, payload, size);
        else
            kj_writer_relay(&writer, 0, (uint8_t *)bytes, mutate(bytes, payload, size));
        /* Filler that takes more than one read, so that the rest comes while sampling. */
        for (int i = 0; chunk == 1 && i < 8000; i++)
            kj_write(&writer, KJ_RECORD_READING, &(struct kj_reading_record){3, false, i, 7});
        kj_writer_flush(&writer);
    }
    fclose(nowhere);
    fclose(file);
}

UNIT_TEST(a_damaged_agent_stream_ends_in_a_gap_or_a_message)
{
    char folder[] = "/tmp/kerjoule-test-XXXXXX", path[64], command[256];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/stream", folder);
    snprintf(command, sizeof command, "head -c 12 %s; head -c 1 >/dev/null; tail -c +13 %s", path,
             path);
    struct kj_sensor_options options = {.sysroot = folder,
                                        .remotes = {(const char *[]){command}, 1}};
    int with_readings = 0;
    for (int round = 0; round < 150; round++) {
        struct kj_error error;
        struct seen seen = {0};
        write_stream(path);
        struct kj_sensors *sensors = kj_sensors_open(&options, &error);
        if (sensors)
            assert_true(kj_sampler_start(sensors, (struct kj_sink){check_record, &seen}, &error));
        else
            assert_non_null(strstr(error.text, "no agent answers"));
        kj_sensors_close(sensors);
        with_readings += seen.readings > 0;
    }
    unlink(path);
    rmdir(folder);
    assert_true(with_readings > 50);
}

int main(void)
{
    unsetenv("SUDO_UID");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_damaged_board_file_is_sound_or_refused_by_name),
        cmocka_unit_test(a_damaged_line_is_read_within_its_bounds),
        cmocka_unit_test(a_damaged_agent_stream_ends_in_a_gap_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
