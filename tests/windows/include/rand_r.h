/* For the unit tests that every system runs. */
#pragma once

static inline int rand_r(unsigned *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return (int)(*seed >> 8);
}
