/* Turns the lines of stage.py, on standard input, into a recording on standard output. */
#include "os/memory.h"
#include "record/writer.h"

#include <stdlib.h>
#include <string.h>

enum { NUMBERS = 8 };

static struct kj_writer writer;

static int64_t ns(double seconds)
{
    return (int64_t)((100 + seconds) * 1e9);
}

static void put_sensor(const double *n, const char *name)
{
    struct kj_sensor_info info = {.id = (uint32_t)n[0],
                                  .quantity = (enum kj_quantity)n[1],
                                  .sampling = (enum kj_sampling)n[2],
                                  .scope = (enum kj_scope)n[3],
                                  .scale = n[4],
                                  .window_s = n[5],
                                  .gain_error = n[6]};
    KJ_SET_TEXT(info.name, name);
    kj_write(&writer, KJ_RECORD_SENSOR, &info);
}

static void put_line(char type, const double *n, const char *text)
{
    uint32_t id = (uint32_t)n[0];
    if (type == 'S')
        put_sensor(n, text);
    else if (type == 'r')
        kj_write(&writer, KJ_RECORD_READING,
                 &(struct kj_reading_record){id, false, ns(n[1]), (int64_t)n[2]});
    else if (type == 'G')
        kj_write(&writer, KJ_RECORD_GAP, &(struct kj_gap_record){id, ns(n[1]), ns(n[2]), text});
    else if (type == 'K')
        kj_write(&writer, KJ_RECORD_KIND,
                 &(struct kj_kind_record){id, 1, KJ_KERNEL, (int64_t)n[1], text});
    else if (type == 'l')
        kj_write(&writer, KJ_RECORD_LAUNCH,
                 &(struct kj_launch_record){id, 1, (uint32_t)n[1], ns(n[2]), ns(n[3]),
                                            n[4] < 0 ? 0 : ns(n[4])});
    else if (type == 'N')
        kj_write(&writer, KJ_RECORD_REGION_NAME, &(struct kj_region_name_record){id, text});
    else if (type == 'g')
        kj_write(&writer, KJ_RECORD_REGION,
                 &(struct kj_region_record){
                     id, (uint32_t)n[1], ns(n[2]), ns(n[3]) - ns(n[2]), {n[4], n[5], n[6]}});
    else
        kj_write(&writer, KJ_RECORD_RUN, &(struct kj_run_record){ns(0), ns(n[1]), 1, id, 0});
}

int main(void)
{
    kj_writer_start(&writer, kj_output_to_file, stdout);
    kj_write(&writer, KJ_RECORD_PROCESS, &(struct kj_process_record){1, "CUDA", "stage", ns(0)});
    kj_write(&writer, KJ_RECORD_DEVICE,
             &(struct kj_device_info){.id = 1, .name = "card", .type = KJ_DEVICE_GPU});
    for (char line[512]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = 0;
        double numbers[NUMBERS] = {0};
        char *at = line + 1;
        for (int i = 0; i < NUMBERS && *at == ' '; i++)
            numbers[i] = strtod(at, &at);
        put_line(*line, numbers, at + (*at == '|'));
    }
    kj_write(&writer, KJ_RECORD_END, &(struct kj_end_record){ns(1e3)});
    return !kj_writer_flush(&writer);
}
