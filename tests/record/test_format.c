#include "unit.h"

#include "os/memory.h"
#include "record/builder.h"
#include "record/reader.h"
#include "record/writer.h"

#include <stdlib.h>
#include <string.h>

enum { LAUNCHES = 6000 };
static const int64_t ORIGIN_NS = 1000000000000;

struct bytes {
    uint8_t data[256 * 1024];
    size_t size;
};

static bool append(void *context, const void *data, size_t size)
{
    struct bytes *bytes = context;
    assert_true(bytes->size + size <= sizeof bytes->data);
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    return true;
}

static struct kj_launch_record launch_number(uint32_t i)
{
    int64_t start_ns = ORIGIN_NS + i * 90000LL + i * 7919 % 9000;
    return (struct kj_launch_record){.kind = 1,
                                     .queue = i % 3,
                                     .thread = 70000 + i % 8,
                                     .start_ns = start_ns,
                                     .end_ns = start_ns + i * 104729 % 80000,
                                     .issued_ns = i % 5 ? start_ns - 5000000 : 0};
}

static struct bytes *sample_recording(void)
{
    static struct bytes bytes;
    static struct kj_writer writer;
    bytes.size = 0;
    kj_writer_start(&writer, append, &bytes);
    kj_write(&writer, KJ_RECORD_SENSOR,
             &(struct kj_sensor_info){.id = 1, .name = "package", .scale = 1e-6, .range = 262.5});
    kj_write(&writer, KJ_RECORD_DEVICE, &(struct kj_device_info){.id = 4, .name = "card"});
    kj_write(&writer, KJ_RECORD_KIND, &(struct kj_kind_record){1, 4, KJ_KERNEL, 1024, "gemm"});
    for (uint32_t i = 0; i < LAUNCHES; i++) {
        struct kj_launch_record launch = launch_number(i);
        kj_write(&writer, KJ_RECORD_LAUNCH, &launch);
        if (i % 100 == 0)
            kj_write(&writer, KJ_RECORD_READING,
                     &(struct kj_reading_record){1, i == 100, launch.start_ns, 1000 - (int64_t)i});
        if (i % 500 == 0)
            kj_writer_flush(&writer);
    }
    assert_true(kj_writer_flush(&writer));
    return &bytes;
}

static bool take(void *builder, uint32_t stream, const uint8_t *payload, size_t size)
{
    struct kj_sink sink = kj_builder_sink(builder, stream);
    return kj_decode(payload, size, &sink) && kj_builder_is_sound(builder);
}

static bool read_back(const uint8_t *data, size_t size, size_t step, struct kj_recording *recording)
{
    static struct kj_reader reader;
    struct kj_error error;
    kj_recording_init(recording);
    struct kj_builder *builder = kj_builder_new(recording, ORIGIN_NS);
    kj_reader_start(&reader, take, builder);
    bool sound = true;
    for (size_t at = 0; sound && at < size; at += step)
        sound = kj_reader_feed(&reader, data + at, size - at < step ? size - at : step, &error);
    kj_builder_free(builder);
    return sound && !reader.held;
}

static void assert_launches_are_true(const struct kj_recording *recording)
{
    for (uint32_t i = 0; i < recording->launch_count; i++) {
        struct kj_launch_record written = launch_number(i);
        const struct kj_launch *read = &recording->launches[i];
        assert_near(read->start_s * 1e9, written.start_ns - ORIGIN_NS, 0.01);
        assert_near(read->end_s * 1e9, written.end_ns - ORIGIN_NS, 0.01);
        assert_int_equal(isnan(read->issued_s) != 0, !written.issued_ns);
        assert_int_equal(recording->lanes[read->lane].thread, written.thread);
        assert_int_equal(recording->lanes[read->lane].queue, written.queue);
    }
}

UNIT_TEST(the_checksum_is_that_of_zlib)
{
    assert_int_equal(kj_crc32((const uint8_t *)"123456789", 9), 0xcbf43926);
}

UNIT_TEST(records_come_back_however_the_bytes_arrive)
{
    const struct bytes *bytes = sample_recording();
    assert_true(bytes->size < 16 * LAUNCHES);
    for (size_t step = 1; step < bytes->size; step *= 37) {
        struct kj_recording recording;
        assert_true(read_back(bytes->data, bytes->size, step, &recording));
        assert_int_equal(recording.launch_count, LAUNCHES);
        assert_launches_are_true(&recording);
        assert_string_equal(recording.kinds[0].symbol, "gemm");
        assert_near(recording.series[0].info.range, 262.5, 0);
        assert_true(isnan(recording.series[0].readings[1].value));
        assert_near(recording.series[0].readings[20].value, (1000 - 2000) * 1e-6, 1e-12);
        kj_recording_free(&recording);
    }
}

UNIT_TEST(what_comes_before_damage_opens_and_nothing_false_does)
{
    struct bytes *bytes = sample_recording();
    unsigned seed = 1;
    for (int round = 0; round < 200; round++) {
        size_t at = (size_t)rand_r(&seed) % bytes->size;
        uint8_t flip = round % 2 ? 1 << rand_r(&seed) % 8 : 0;
        struct kj_recording recording;
        bytes->data[at] ^= flip;
        bool whole = read_back(bytes->data, flip ? bytes->size : at, 4096, &recording);
        bytes->data[at] ^= flip;
        assert_false(flip && whole);
        assert_true(recording.launch_count + 600 >= at * LAUNCHES / bytes->size);
        assert_launches_are_true(&recording);
        kj_recording_free(&recording);
    }
}

UNIT_TEST(nonsense_behind_a_good_checksum_does_no_harm)
{
    const struct bytes *bytes = sample_recording();
    const uint8_t *chunk = bytes->data + KJ_FILE_HEADER_SIZE;
    size_t size = kj_load_u32(chunk + 4), refused = 0;
    unsigned seed = 2;
    for (int round = 0; round < 20000; round++) {
        uint8_t *payload = memcpy(KJ_NEW(uint8_t, size), chunk + KJ_CHUNK_HEADER_SIZE, size);
        for (int i = 0; i < 3; i++)
            payload[(size_t)rand_r(&seed) % size] = (uint8_t)(rand_r(&seed) % (i ? 256 : 20));
        struct kj_recording recording;
        kj_recording_init(&recording);
        struct kj_builder *builder = kj_builder_new(&recording, 0);
        refused += !take(builder, 0, payload, size);
        for (size_t i = 0; i < recording.launch_count; i++)
            assert_true(recording.launches[i].kind < recording.kind_count);
        kj_builder_free(builder);
        kj_recording_free(&recording);
        free(payload);
    }
    assert_true(refused > 0);
}

UNIT_TEST(later_types_and_fields_are_skipped_and_missing_ones_are_unstated)
{
    const uint8_t payload[] = {60, 2,   9, 9, KJ_RECORD_NOTE, 4, 'a', 0, 7, 7, KJ_RECORD_FACT,
                               2,  'k', 0};
    struct kj_recording recording;
    kj_recording_init(&recording);
    struct kj_builder *builder = kj_builder_new(&recording, 0);
    assert_true(take(builder, 0, payload, sizeof payload));
    assert_string_equal(recording.notes[0], "a");
    assert_string_equal(kj_recording_fact(&recording, "k"), "");
    kj_builder_free(builder);
    kj_recording_free(&recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_is_that_of_zlib),
        cmocka_unit_test(records_come_back_however_the_bytes_arrive),
        cmocka_unit_test(what_comes_before_damage_opens_and_nothing_false_does),
        cmocka_unit_test(nonsense_behind_a_good_checksum_does_no_harm),
        cmocka_unit_test(later_types_and_fields_are_skipped_and_missing_ones_are_unstated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
