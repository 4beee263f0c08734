/* What the configuration register of an INA226, INA231 or INA3221 says of its timing. */
#pragma once

#include "sensors/backend.h"

struct kj_ina_timing {
    double period_s; /* a new value comes this often */
    double window_s; /* each is the mean over this long, or 0 */
    double lag_s;    /* or else it has passed a first-order filter this slow, or 0 */
};

/* The INA226 and INA231 give the mean of so many rounds, once they are all done. */
struct kj_ina_timing kj_ina226_timing(int configuration);

/* The INA3221 instead moves its registers after every round, by that fraction of the way. */
struct kj_ina_timing kj_ina3221_timing(int configuration);

/* Until a filter has shown 99 % of a step. */
#define KJ_LAGS_TO_SETTLE 5
