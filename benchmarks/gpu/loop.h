/* What the two loop programs share. Their arguments are ROUNDS KERNEL..., and they print a checksum
 * of all that the kernels wrote. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KERNELS = 3, BLOCKS = 1056, THREADS = 256, FLOATS = 20 << 20 };
static const size_t BYTES = FLOATS * sizeof(float);
static const char *const names[KERNELS] = {"arithmetic", "stream", "chase"};

static float *random_floats(void)
{
    float *values = (float *)malloc(BYTES);
    uint32_t state = 1;
    for (int i = 0; values && i < FLOATS; i++)
        values[i] = (float)((state = state * 1664525 + 1013904223) >> 8) / (1 << 24);
    return values;
}

static void run_rounds(int argc, char **argv, void (*launch)(int kernel))
{
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 0; round > 0; round--)
        for (int i = 2; i < argc; i++)
            for (int kernel = 0; kernel < KERNELS; kernel++)
                if (strcmp(argv[i], names[kernel]) == 0)
                    launch(kernel);
}

static void print_checksum(const float *values)
{
    uint64_t sum = 0, word;
    for (int i = 0; i < FLOATS; i += 2) {
        memcpy(&word, values + i, sizeof word);
        sum = sum * 31 + word;
    }
    printf("%jx\n", (uintmax_t)sum);
}
