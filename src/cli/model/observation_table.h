#pragma once

#include "analysis/model/training.h"

/* Adds the rows of a table with the columns clock_mhz and power_w, and perhaps workload, voltage_v,
 * temperature_c, busy and units. Counts the rows that lack a clock, a power or a load. */
bool kj_read_observations(const char *path, struct kj_observations *observations, size_t *skipped,
                          struct kj_error *error);
