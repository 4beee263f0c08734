#include "analysis/fourier.h"

#include <math.h>

void kj_fourier_transform(double complex *values, size_t size, int sign)
{
    for (size_t i = 1, mirrored = 0; i < size; i++) {
        size_t bit = size / 2;
        for (; mirrored & bit; bit /= 2)
            mirrored ^= bit;
        mirrored |= bit;
        if (i < mirrored) {
            double complex swapped = values[i];
            values[i] = values[mirrored];
            values[mirrored] = swapped;
        }
    }
    for (size_t half = 1; half < size; half *= 2) {
        double complex turn = cexp(I * sign * M_PI / (double)half);
        for (size_t block = 0; block < size; block += 2 * half) {
            double complex twiddle = 1;
            for (size_t i = block; i < block + half; i++, twiddle *= turn) {
                double complex odd = values[i + half] * twiddle;
                values[i + half] = values[i] - odd;
                values[i] += odd;
            }
        }
    }
}
