/* Writes the recording of a made-up training run, for timing reports.
 *
 * usage: simulated_run FILE SECONDS LAUNCHES KINDS loop|shuffled
 *
 * Each kind has its own length and power. A 50 Hz sensor follows them with a lag and some noise. */
#include "os/os.h"
#include "record/writer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double IDLE_W = 120, LAG_S = 0.013, PERIOD_S = 0.02, REST_S = 0.5;
static struct kj_writer writer;
static unsigned seed = 1;

static double chance(void)
{
    return rand_r(&seed) / (double)RAND_MAX;
}

static double trait(uint32_t kind, uint32_t salt)
{
    return (double)((kind * salt + 12345) % 1000) / 1000;
}

static int64_t stamp(double time_s)
{
    return (int64_t)((1000 + time_s) * KJ_SECOND);
}

/* Lets the device draw this much until the given time. */
static void draw(double watts, double until_s)
{
    static double now_s = -REST_S, next_s = -REST_S, shown_w = IDLE_W;
    while (now_s < until_s) {
        double to_s = fmin(next_s, until_s);
        shown_w = watts + (shown_w - watts) * exp((now_s - to_s) / LAG_S);
        now_s = to_s;
        if (now_s < next_s)
            continue;
        int64_t milliwatts = (int64_t)(1000 * (shown_w + 10 * (chance() - 0.5)));
        kj_write(&writer, KJ_RECORD_READING,
                 &(struct kj_reading_record){1, false, stamp(now_s + 0.004), milliwatts});
        next_s += PERIOD_S;
    }
}

static void describe(uint32_t kinds)
{
    kj_write(&writer, KJ_RECORD_SENSOR,
             &(struct kj_sensor_info){.id = 1,
                                      .name = "board",
                                      .quantity = KJ_POWER,
                                      .sampling = KJ_POINT,
                                      .scope = KJ_SCOPE_BOARD,
                                      .response = "nvidia-hopper",
                                      .scale = 1e-3,
                                      .period_s = PERIOD_S,
                                      .limit_w = 700});
    kj_write(&writer, KJ_RECORD_DEVICE,
             &(struct kj_device_info){.id = 1, .name = "Simulated card", .type = KJ_DEVICE_GPU});
    for (uint32_t kind = 1; kind <= kinds; kind++) {
        char symbol[32];
        snprintf(symbol, sizeof symbol, "kernel_%u", (unsigned)kind);
        kj_write(&writer, KJ_RECORD_KIND, &(struct kj_kind_record){kind, 1, KJ_KERNEL, 1, symbol});
    }
}

int main(int argc, char **argv)
{
    FILE *file = argc == 6 ? fopen(argv[1], "wb") : NULL;
    if (!file)
        return 2;
    long launches = strtol(argv[3], NULL, 10), kinds = strtol(argv[4], NULL, 10);
    double slot_s = strtod(argv[2], NULL) / (double)launches, time_s = 0;
    kj_writer_start(&writer, kj_output_to_file, file);
    describe((uint32_t)kinds);
    for (long i = 0; i < launches; i++) {
        uint32_t kind = 1 + (uint32_t)((strcmp(argv[5], "loop") == 0 ? i : rand_r(&seed)) % kinds);
        double start_s = time_s + 0.2 * slot_s * chance();
        time_s = start_s + 1.8 * slot_s * trait(kind, 7919) * (0.95 + 0.1 * chance());
        draw(IDLE_W, start_s);
        draw(150 + 500 * trait(kind, 104729), time_s);
        kj_write(&writer, KJ_RECORD_LAUNCH,
                 &(struct kj_launch_record){kind, 1, 1, stamp(start_s), stamp(time_s), 0});
    }
    draw(IDLE_W, time_s + REST_S);
    kj_write(&writer, KJ_RECORD_RUN,
             &(struct kj_run_record){stamp(0), stamp(time_s), kj_wall_ns(), 0, 0});
    return !kj_writer_flush(&writer) || fclose(file) != 0;
}
