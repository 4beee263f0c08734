/* One sensor's energy over time, for asking what any stretch cost. */
#pragma once

#include "analysis/energy.h"
#include "analysis/ranges.h"

struct kj_ledger {
    struct kj_step *steps; /* each starts where the one before it ends */
    double *before_j;      /* per step, the known energy before it */
    size_t step_count;
    double spacing_s; /* the usual time between readings */
    size_t missing, rejected;
    bool moved; /* its readings are not all the same */
};

void kj_ledger_build(struct kj_ledger *ledger, const struct kj_recording *recording,
                     uint32_t series);
void kj_ledger_free(struct kj_ledger *ledger);

/* From the first step to the last; NAN without any. */
struct kj_time_range kj_ledger_extent(const struct kj_ledger *ledger);

/* The known energy between two times; unknown stretches add nothing. */
double kj_ledger_energy(const struct kj_ledger *ledger, double from_s, double to_s);

/* Adds the parts of the window whose energy is unknown. */
void kj_ledger_add_unknown(const struct kj_ledger *ledger, struct kj_time_range window,
                           struct kj_ranges *unknown);

/* The sound readings as power, less those that only repeat a value not yet renewed. Release with
 * free. */
struct kj_power_reading *kj_power_readings(const struct kj_ledger *ledger,
                                           const struct kj_sensor_info *sensor, size_t *count);
