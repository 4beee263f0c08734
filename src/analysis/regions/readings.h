/* What one sensor's readings alone say about some stretches of time. A stretch that is long for
 * the sensor is measured; of a short one, only bounds are known. */
#pragma once

#include "analysis/fit/numbers.h"
#include "analysis/result.h"

struct kj_gauge {
    const struct kj_ledger *ledger;
    double late_s; /* by how much the readings trail the power */
    double blur_s; /* a sharp change shows in them this long before and after that */
    double floor_w, peak_w;
    double ceiling_w; /* for a moment too short to be read */
    double idle_w;
    double noise_w; /* of one reading; a counter's cancels from one to the next */
};

struct kj_gauge kj_gauge_of(const struct kj_result *result, uint32_t sensor);

/* The ranges must lie where the sensor's energy is known. */
struct kj_energy kj_gauge_energy(const struct kj_gauge *gauge, const struct kj_ranges *ranges);

static inline struct kj_energy kj_energy_sum(struct kj_energy a, struct kj_energy b)
{
    return (struct kj_energy){a.joules + b.joules, a.low_j + b.low_j, a.high_j + b.high_j};
}
