#include "analysis/fit/clock.h"

#include "analysis/fit/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>

/* As shares of the period: */
#define ON_TIME 0.02
#define EARLIEST 0.08

#define LEAST_PUNCTUAL 0.4 /* share of the readings */
enum { STRETCH = 400, FEWEST = 24, PHASE_BINS = 100 };

struct clock {
    double zero_s, period_s;
};

/* Ever longer baselines sharpen the period without losing count of the ticks. */
static double sharpen_period(const struct kj_power_reading *readings, size_t count, double period_s)
{
    double *periods = KJ_NEW(double, count);
    for (size_t apart = 3; apart < 2 * count / 3; apart *= 3) {
        for (size_t i = apart; i < count; i++) {
            double span_s = readings[i].time_s - readings[i - apart].time_s;
            periods[i - apart] = span_s > period_s ? span_s / round(span_s / period_s) : period_s;
        }
        period_s = kj_quantile(periods, count - apart, 0.5);
    }
    free(periods);
    return period_s;
}

static double commonest_phase(const struct kj_power_reading *readings, size_t count,
                              double period_s)
{
    size_t bins[PHASE_BINS] = {0}, best = 0;
    for (size_t i = 0; i < count; i++) {
        double ticks = (readings[i].time_s - readings[0].time_s) / period_s;
        size_t bin = (size_t)((ticks - floor(ticks)) * PHASE_BINS + 0.5);
        for (size_t near = bin + PHASE_BINS - 1; near <= bin + PHASE_BINS + 1; near++)
            if (++bins[near % PHASE_BINS] > bins[best])
                best = near % PHASE_BINS;
    }
    return (double)best / PHASE_BINS;
}

static double tick_before(struct clock clock, double time_s)
{
    return floor((time_s - clock.zero_s) / clock.period_s + EARLIEST);
}

static double behind_s(struct clock clock, double time_s)
{
    return time_s - clock.zero_s - tick_before(clock, time_s) * clock.period_s;
}

/* Lays a line through the punctual readings; false if they are too few. */
static bool adjust(const struct kj_power_reading *readings, size_t count, struct clock *clock)
{
    double n = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (size_t i = 0; i < count; i++) {
        double tick = tick_before(*clock, readings[i].time_s);
        double late_s = behind_s(*clock, readings[i].time_s);
        if (fabs(late_s) > ON_TIME * clock->period_s)
            continue;
        n++;
        x += tick;
        y += late_s;
        xx += tick * tick;
        xy += tick * late_s;
    }
    if (n < LEAST_PUNCTUAL * (double)count || n * xx - x * x < 1)
        return false;
    double slope = (n * xy - x * y) / (n * xx - x * x);
    clock->period_s += slope;
    clock->zero_s += (y - slope * x) / n;
    return true;
}

static void time_stretch(const struct kj_power_reading *readings, size_t count, double period_s,
                         double *late_s)
{
    period_s = sharpen_period(readings, count, period_s);
    struct clock clock = {
        readings[0].time_s + commonest_phase(readings, count, period_s) * period_s, period_s};
    for (int round = 0; round < 3; round++)
        if (!adjust(readings, count, &clock))
            return;
    for (size_t i = 0; i < count; i++)
        if (!i ||
            tick_before(clock, readings[i].time_s) > tick_before(clock, readings[i - 1].time_s))
            late_s[i] = behind_s(clock, readings[i].time_s);
}

double *kj_lateness_s(const struct kj_power_reading *readings, size_t count, double period_s)
{
    double *late_s = KJ_NEW(double, count);
    size_t stretches =
        count < FEWEST ? 0 : 1 + count / STRETCH; /* clocks drift against each other */
    for (size_t i = 0; i < stretches; i++) {
        size_t first = (size_t)((uint64_t)count * i / stretches);
        size_t end = (size_t)((uint64_t)count * (i + 1) / stretches);
        time_stretch(readings + first, end - first, period_s, late_s + first);
    }
    return late_s;
}

void kj_snap_to_clock(struct kj_power_reading *readings, size_t count, const double *late_s)
{
    double last_stamp_s = NAN;
    for (size_t i = 0; i < count; i++) {
        struct kj_power_reading *reading = &readings[i];
        bool chained =
            fabs(reading->time_s - reading->span_s - last_stamp_s) < 0.01 * reading->span_s;
        last_stamp_s = reading->time_s;
        reading->time_s -= late_s[i];
        if (i && reading->time_s <= readings[i - 1].time_s)
            reading->time_s = last_stamp_s;
        if (chained && reading->time_s > readings[i - 1].time_s) {
            double span_s = reading->time_s - readings[i - 1].time_s;
            reading->watts *= reading->span_s / span_s;
            reading->span_s = span_s;
        }
    }
}
