#pragma once

#include <complex.h>
#include <stddef.h>

/* In place and unscaled. `size` is a power of two; `sign` is -1 forwards and 1 back. */
void kj_fourier_transform(double complex *values, size_t size, int sign);
