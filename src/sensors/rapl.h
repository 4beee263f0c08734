/* What RAPL's domains cover, whichever way they are read. */
#pragma once

#include "sensors/backend.h"

/* A domain is "package", "core", "uncore", "dram" or "psys"; a place is "0" or "0-die-1". */
struct kj_sensor_info kj_rapl_describe(const char *domain, const char *place);

/* The rates of a source that reads RAPL's counters. */
#define KJ_RAPL_RATES                                                                              \
    .interval_ns = KJ_TICK, .slowest_ns = 2 * KJ_TICK, .settle_ns = 100 * KJ_MILLISECOND
