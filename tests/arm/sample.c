/* Prints a recording with every type of record, and with numbers that need all of their bits. */
#include "record/writer.h"

#include <stdio.h>

#define WRITE(type, record, ...) kj_write(&writer, type, &(struct record){__VA_ARGS__})

static const int64_t ORIGIN_NS = INT64_C(1) << 55, SECOND_NS = 1000000000;
static const int64_t LARGE = (INT64_C(1) << 40) + 5;
static struct kj_writer writer;

static void write_sensor(void)
{
    WRITE(KJ_RECORD_SENSOR, kj_sensor_info, .id = 1, .name = "bo\xc3\xa4rd",
          .scope = KJ_SCOPE_BOARD, .hardware.pci = "0000:3b:00.0", .scale = 1e-9, .range = 1e12,
          .period_s = 0.1, .limit_w = 300, .gain_error = 0.05);
    for (int64_t i = -1; i < 12; i++)
        WRITE(KJ_RECORD_READING, kj_reading_record, 1, false, ORIGIN_NS + i * SECOND_NS,
              LARGE + 50 * i * SECOND_NS);
    WRITE(KJ_RECORD_GAP, kj_gap_record, 1, ORIGIN_NS - SECOND_NS, ORIGIN_NS - 1, "it was early");
}

static void write_program(void)
{
    WRITE(KJ_RECORD_PROCESS, kj_process_record, UINT32_MAX, "OpenCL", "sample", ORIGIN_NS);
    WRITE(KJ_RECORD_DEVICE, kj_device_info, .id = 1, .name = "card", .type = KJ_DEVICE_GPU,
          .hardware.pci = "0000:3b:00.0", .compute_units = 6, .clock = 1, .opened_ns = ORIGIN_NS);
    WRITE(KJ_RECORD_CLOCK, kj_clock_record, 1, ORIGIN_NS, ORIGIN_NS, -LARGE);
    WRITE(KJ_RECORD_KIND, kj_kind_record, 1, 1, KJ_KERNEL, LARGE, "long");
    WRITE(KJ_RECORD_KIND, kj_kind_record, 2, 1, KJ_KERNEL, 1, "replayed");
    WRITE(KJ_RECORD_LAUNCH, kj_launch_record, 1, 1, UINT32_MAX, SECOND_NS - LARGE,
          6 * SECOND_NS - LARGE, ORIGIN_NS);
    WRITE(KJ_RECORD_BURST, kj_burst_record, 2, 20 * SECOND_NS - LARGE, 21 * SECOND_NS - LARGE,
          LARGE, SECOND_NS, 6, 6e8);
    WRITE(KJ_RECORD_LOSS, kj_loss_record, LARGE, "they are made up");
    WRITE(KJ_RECORD_REGION_NAME, kj_region_name_record, 1, "solve");
    WRITE(KJ_RECORD_REGION, kj_region_record, 1, UINT32_MAX, ORIGIN_NS, 7 * SECOND_NS,
          {1e15, 3e12, 0.5});
    WRITE(KJ_RECORD_END, kj_end_record, ORIGIN_NS + 10 * SECOND_NS);
}

static bool print(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size;
}

int main(void)
{
    kj_writer_start(&writer, print, stdout);
    WRITE(KJ_RECORD_FACT, kj_fact_record, "command", "sample");
    WRITE(KJ_RECORD_NOTE, kj_note_record, "This is a sample.");
    write_sensor();
    write_program();
    WRITE(KJ_RECORD_RUN, kj_run_record, ORIGIN_NS, ORIGIN_NS + 10 * SECOND_NS,
          INT64_C(4102444800) * SECOND_NS, 0, 0);
    return !kj_writer_flush(&writer);
}
