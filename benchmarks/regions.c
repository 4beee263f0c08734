/* Prints the nanoseconds of two clock readings, then those of a kj_begin and kj_end pair. Each is
 * the median over batches that take turns, and a batch includes handing its regions over. */
#include <kerjoule.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 401, BATCH = 8192 };

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, BATCHES, sizeof *values, ascending);
    return values[BATCHES / 2];
}

int main(void)
{
    double clocks_ns[BATCHES], pair_ns[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        double start_ns = now_ns();
        for (int i = 0; i < BATCH; i++) {
            struct timespec time;
            clock_gettime(CLOCK_MONOTONIC, &time);
            clock_gettime(CLOCK_MONOTONIC, &time);
        }
        double middle_ns = now_ns();
        for (int i = 0; i < BATCH; i++) {
            kj_begin("training step");
            kj_end();
        }
        pair_ns[batch] = (now_ns() - middle_ns) / BATCH;
        clocks_ns[batch] = (middle_ns - start_ns) / BATCH;
    }
    printf("%f %f\n", median(clocks_ns), median(pair_ns));
    return 0;
}
