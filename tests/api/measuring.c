/* usage: measuring SYSROOT RECORDING EXTRA_W MILLISECONDS
 *
 * Measures a function that draws from the fake meter. It prints the joules and their interval, the
 * seconds, the GFLOPS/W and the counted sensors. */
#include "load/meter.h"

#include <kerjoule.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static double extra_w, milliseconds;

static int draw(__attribute__((unused)) void *context)
{
    fake_meter_add(extra_w);
    usleep((useconds_t)(1e3 * milliseconds));
    fake_meter_add(-extra_w);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    extra_w = strtod(argv[3], NULL);
    milliseconds = strtod(argv[4], NULL);
    struct kj_meter *meter =
        kj_meter_open(&(struct kj_meter_options){.sysroot = argv[1], .recording = argv[2]});
    struct kj_job job = {.run = draw, .name = "dgemm", .flops = 125e9};
    struct kj_measurement result;
    if (!meter || kj_measure(meter, &job, &result)) {
        puts(kj_last_error());
        kj_meter_close(meter);
        return 1;
    }
    printf("%f %f %f %f %f", result.energy_j, result.energy_low_j, result.energy_high_j,
           result.time_s, result.gflops_per_w);
    for (size_t i = 0; i < result.sensor_count; i++)
        if (result.sensors[i].counted)
            printf(" %s", result.sensors[i].name);
    return kj_meter_close(meter);
}
