/* Finds the regular clock that a sensor's readings sit on, behind time stamps that may be late. */
#pragma once

#include "analysis/fit/fit.h"

/* Per reading, how far its stamp lies behind that clock; 0 where there is no such clock. */
double *kj_lateness_s(const struct kj_power_reading *readings, size_t count, double period_s);

/* Moves readings back onto the clock. A counter's step keeps its energy. */
void kj_snap_to_clock(struct kj_power_reading *readings, size_t count, const double *late_s);
