#pragma once

#include "analysis/diagnosis/chips.h"
#include "analysis/model/power_model.h"
#include "os/memory.h"

/* The means over a stretch, but for the load. `clock` is one of the chip's. */
static inline struct kj_operating_point kj_chip_state(const struct kj_result *result,
                                                      const struct kj_chip_history *chip,
                                                      const struct kj_signal *clock,
                                                      struct kj_time_range when)
{
    uint32_t units = result->devices[chip->device].info->compute_units;
    struct kj_operating_point point = {
        {kj_signal_over(clock, when.from_s, when.to_s).mean / 1e6,
         kj_signal_over(&chip->signals[KJ_VOLTAGE], when.from_s, when.to_s).mean,
         kj_signal_over(&chip->signals[KJ_TEMPERATURE], when.from_s, when.to_s).mean, 1},
        units ? (double)units : NAN};
    /* A chip that sleeps reads 0. */
    for (enum kj_model_input input; (input = kj_impossible_input(&point)) < KJ_MODEL_INPUTS;)
        point.inputs[input] = NAN;
    return point;
}

/* The same while it worked. Work may be too brief for any reading of the clock to fall inside. */
static inline struct kj_operating_point kj_chip_state_at_work(const struct kj_result *result,
                                                              const struct kj_chip_history *chip,
                                                              struct kj_time_range when)
{
    const struct kj_signal *clocks[] = {&chip->clock, &chip->signals[KJ_CLOCK], &chip->requested};
    struct kj_operating_point point = KJ_UNKNOWN_POINT;
    for (size_t i = 0; i < KJ_COUNT(clocks) && isnan(point.inputs[KJ_MHZ]); i++)
        point = kj_chip_state(result, chip, clocks[i], when);
    return point;
}
