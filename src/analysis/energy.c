#include "analysis/energy.h"

#include <math.h>

/* Short peaks pass a power limit, but not by this factor. */
static const double PEAK_OVER_LIMIT = 2.5;
/* Every machine lies below this. */
static const double MOST_W = 1e6;
/* A fall is a wrap only if one device could have drawn the difference. */
static const double MOST_WRAPPING_W = 1e4;
/* This many times the usual highs is no power that the device drew. */
static const double LEAP = 30;
/* Noise takes an idle shunt a little below zero. */
static const double LEAST_W = -0.5;

struct kj_integrator kj_integrator_for(const struct kj_sensor_info *sensor, double spacing_s)
{
    return (struct kj_integrator){
        .sensor = sensor, .longest_s = fmax(2, 10 * spacing_s), .usual_w = NAN, .last = {NAN, NAN}};
}

/* Without a limit: nothing that draws a few hundred watts leaps to kilowatts for a moment. */
static double ceiling_w(const struct kj_integrator *integrator)
{
    if (integrator->sensor->limit_w > 0)
        return PEAK_OVER_LIMIT * integrator->sensor->limit_w;
    return isnan(integrator->usual_w) ? MOST_W : fmax(2000, LEAP * integrator->usual_w);
}

static void step_counter(struct kj_integrator *integrator, double value, struct kj_step *step)
{
    const struct kj_sensor_info *sensor = integrator->sensor;
    double span_s = step->to_s - step->from_s;
    /* A counter that moves in jumps may hold more than the span's own energy. */
    double reach_s = span_s + (sensor->period_s > 0 ? fmax(2 * sensor->period_s, 0.1) : 1);
    double gain_j = sensor->sampling == KJ_COUNTER ? value - integrator->last.value : value;
    if (gain_j < 0) {
        gain_j += sensor->range;
        if (gain_j < 0 || gain_j > fmin(fmin(ceiling_w(integrator), MOST_WRAPPING_W),
                                        LEAP * integrator->usual_w) *
                                       reach_s)
            step->unknown = "its counter fell back";
    } else if (gain_j > ceiling_w(integrator) * reach_s ||
               (integrator->last.value <= 0 && gain_j > LEAP / 3 * integrator->usual_w * reach_s)) {
        step->unknown = "its counter leapt";
        integrator->rejected++;
    }
    if (sensor->range > 0 && integrator->recent_w * span_s > sensor->range)
        step->unknown = "its counter may have wrapped unseen";
    if (step->unknown)
        return;
    step->from_w = step->to_w = gain_j / span_s;
    integrator->recent_w += (step->to_w - integrator->recent_w) * span_s / (span_s + 1);
}

static void step_power(const struct kj_integrator *integrator, double watts, struct kj_step *step)
{
    step->from_w = kj_reads_intervals(integrator->sensor) ? watts : integrator->last.value;
    step->to_w = watts;
    if (step->to_s - step->from_s > integrator->longest_s)
        step->unknown = "it gave no sound reading";
}

/* All ones, as microwatts in 32 bits or as watts in 16. */
static bool is_error_code(double watts)
{
    return fabs(watts * 1e6 - UINT32_MAX) < 0.5 || fabs(watts * 1e6 - INT32_MAX) < 0.5 ||
           watts == UINT16_MAX;
}

static bool is_sound(struct kj_integrator *integrator, struct kj_reading reading)
{
    const struct kj_sensor_info *sensor = integrator->sensor;
    /* Drivers and loggers give 0 or -1 for a counter that they failed to read. */
    bool blank = sensor->sampling == KJ_COUNTER && reading.value <= 0 && integrator->last.value > 0;
    if (!isfinite(reading.value) || !isfinite(reading.time_s) || blank) {
        integrator->missing++;
        return false;
    }
    bool impossible = sensor->quantity == KJ_POWER &&
                      (reading.value < LEAST_W || reading.value > ceiling_w(integrator) ||
                       is_error_code(reading.value));
    integrator->rejected += impossible;
    return !impossible;
}

bool kj_integrate(struct kj_integrator *integrator, struct kj_reading reading, struct kj_step *step)
{
    const struct kj_sensor_info *sensor = integrator->sensor;
    if (!is_sound(integrator, reading) || reading.time_s <= integrator->last.time_s)
        return false;
    *step = (struct kj_step){integrator->last.time_s, reading.time_s, NAN, NAN, NULL};
    if (isnan(step->from_s) && sensor->sampling == KJ_AVERAGE && kj_reads_intervals(sensor))
        step->from_s = reading.time_s - sensor->period_s;
    bool complete = step->from_s < step->to_s;
    if (complete && sensor->quantity == KJ_ENERGY)
        step_counter(integrator, reading.value, step);
    else if (complete)
        step_power(integrator, reading.value, step);
    integrator->last = reading;
    return complete;
}

double kj_step_energy_until(const struct kj_step *step, double time_s)
{
    double span_s = time_s - step->from_s, part = span_s / (step->to_s - step->from_s);
    return span_s * (step->from_w + (step->to_w - step->from_w) * part / 2);
}
