/* How much faster or slower a log's clock runs than that of the kernels. */
#pragma once

#include "analysis/logs/shape.h"

/* For a log that is in place but for its drift: the seconds to add to its times for each second
 * that passes. 0 unless the readings clearly show a drift. */
double kj_find_drift(const struct kj_shape *log, const struct kj_shape *kernels);
