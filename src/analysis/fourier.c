#include "analysis/fourier.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* Leaves its result in bit-reversed order. The turns for a size start at half that size. */
static void split(double complex *values, size_t size, const double complex *turns)
{
    size_t half = size / 2;
    for (size_t i = 0; i < half; i++) {
        double complex a = values[i] - values[half + i], b = turns[half + i];
        values[i] += values[half + i];
        /* Written out, because the operator checks every product for infinities. */
        double *parts = (double *)&values[half + i];
        parts[0] = creal(a) * creal(b) - cimag(a) * cimag(b);
        parts[1] = creal(a) * cimag(b) + cimag(a) * creal(b);
    }
    if (half > 1) {
        split(values, half, turns);
        split(values + half, half, turns);
    }
}

void kj_fourier_transform(double complex *values, size_t size, int sign)
{
    size_t half = size / 2;
    double complex *turns = KJ_NEW(double complex, size + 1), turn = 1;
    double complex step = cexp(I * sign * 2 * M_PI / (double)size);
    for (size_t i = 0; i < half; i++, turn *= step)
        turns[half + i] = turn;
    for (size_t i = half; i-- > 1;)
        turns[i] = turns[2 * i];
    split(values, size, turns);
    free(turns);
    for (size_t i = 1, mirrored = 0; i < size; i++) {
        size_t bit = half;
        for (; mirrored & bit; bit /= 2)
            mirrored ^= bit;
        mirrored |= bit;
        if (i < mirrored) {
            double complex swapped = values[i];
            values[i] = values[mirrored];
            values[mirrored] = swapped;
        }
    }
}
