/* Prints the fake meter's power, plus 12 W, every 10 ms.
 *
 * usage: fake_line_meter LINES_PER_BATCH [stamped]
 *
 * Stamps are in milliseconds, on a clock that runs 0.4 % fast as an Arduino's may. */
#include "load/meter.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    long batch = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    double start_s = fake_meter_now_s();
    printf("INA226 meter v1.2, 115200 baud\r\n");
    for (long line = 1; line % batch || fflush(stdout) == 0; line++) {
        double wait_s = start_s + 0.01 * (double)line - fake_meter_now_s();
        usleep(wait_s > 0 ? (useconds_t)(wait_s * 1e6) : 0);
        if (argc > 2)
            printf("%.1f ms ", (fake_meter_now_s() - start_s) * 1004);
        printf("12.000 V %.1f mA\r\n", (12 + fake_meter_watts(0)) / 12 * 1000);
    }
    return 0;
}
