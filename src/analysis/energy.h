/* Turns one sensor's readings into joules, a reading at a time: wraps, false values and holes are
 * dealt with here and nowhere else. It allocates nothing, so the library uses it too. */
#pragma once

#include "record/recording.h"

/* The stretch between two sound readings. Power runs in a straight line across it. */
struct kj_step {
    double from_s, to_s;
    double from_w, to_w;
    const char *unknown; /* NULL, or as a clause why its energy is not known */
};

struct kj_integrator {
    const struct kj_sensor_info *sensor;
    double longest_s; /* power is not interpolated across more than this */
    double usual_w;   /* how high its power commonly goes; NAN until the caller knows */
    struct kj_reading last;
    double recent_w;
    size_t missing, rejected; /* reads that failed, and values that cannot be true */
};

/* `spacing_s` is the usual time between readings. */
struct kj_integrator kj_integrator_for(const struct kj_sensor_info *sensor, double spacing_s);

/* False if the reading completes no step. */
bool kj_integrate(struct kj_integrator *integrator, struct kj_reading reading,
                  struct kj_step *step);

/* The energy from the step's start up to a time inside it. */
double kj_step_energy_until(const struct kj_step *step, double time_s);

static inline double kj_step_energy(const struct kj_step *step)
{
    return kj_step_energy_until(step, step->to_s);
}

/* Whether each reading covers exactly the time since the one before it. */
static inline bool kj_reads_intervals(const struct kj_sensor_info *sensor)
{
    return sensor->quantity == KJ_ENERGY || (sensor->sampling == KJ_AVERAGE && !sensor->window_s);
}
