#include "analysis/ticks.h"

#include "os/memory.h"
#include "record/ticks.h"

#include <math.h>
#include <stdlib.h>

enum { NANOSECONDS, TICKS, UNITS };

/* For each unit, what the host's times allow for the offset of a clock. */
struct evidence {
    double least_s[UNITS], most_s[UNITS];
    bool of_gpu;
};

/* The clock showed `value` between these times of the host's, either of which may be NAN. */
static void bound(struct evidence *evidence, const double scales[UNITS], double value,
                  double earliest_s, double latest_s)
{
    for (int unit = 0; unit < UNITS; unit++) {
        evidence->least_s[unit] = fmax(evidence->least_s[unit], earliest_s - scales[unit] * value);
        evidence->most_s[unit] = fmin(evidence->most_s[unit], latest_s - scales[unit] * value);
    }
}

static const struct kj_device *device_of(const struct kj_recording *recording,
                                         const struct kj_launch *launch)
{
    return &recording->devices[recording->kinds[launch->kind].device];
}

static struct evidence *gather(const struct kj_recording *recording, const double scales[UNITS])
{
    struct evidence *all = KJ_NEW(struct evidence, recording->clock_count);
    for (size_t i = 0; i < recording->clock_count; i++) {
        const struct kj_clock *clock = &recording->clocks[i];
        all[i] = (struct evidence){{-INFINITY, -INFINITY}, {INFINITY, INFINITY}, false};
        for (size_t j = 0; j < clock->sample_count; j++)
            bound(&all[i], scales, clock->samples[j].value_s, clock->samples[j].earliest_s,
                  clock->samples[j].latest_s);
    }
    for (size_t i = 0; i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        const struct kj_device *device = device_of(recording, launch);
        if (device->clock == KJ_NONE)
            continue;
        struct evidence *evidence = &all[device->clock];
        evidence->of_gpu = device->info.type == KJ_DEVICE_GPU;
        bound(evidence, scales, launch->start_s, launch->issued_s, NAN);
        if (device->process != KJ_NONE)
            bound(evidence, scales, launch->end_s, NAN,
                  recording->processes[device->process].end_s);
    }
    return all;
}

/* A lone short launch fits both units. It is the drivers of GPUs that are known to give ticks. */
static bool is_in_ticks(const struct evidence *evidence)
{
    double misfit_s[UNITS];
    for (int unit = 0; unit < UNITS; unit++)
        misfit_s[unit] = fmax(0, evidence->least_s[unit] - evidence->most_s[unit]);
    return misfit_s[TICKS] < misfit_s[NANOSECONDS] || (misfit_s[TICKS] == 0 && evidence->of_gpu);
}

/* The same drivers give some kernels no length, which must not pass for 0 J. */
static void drop_untimed(struct kj_recording *recording)
{
    size_t kept = 0;
    for (size_t i = 0; i < recording->launch_count; i++) {
        const struct kj_launch *launch = &recording->launches[i];
        if (launch->end_s > launch->start_s || device_of(recording, launch)->clock == KJ_NONE ||
            recording->kinds[launch->kind].activity != KJ_KERNEL)
            recording->launches[kept++] = *launch;
    }
    if (kept < recording->launch_count)
        *KJ_APPEND(recording->losses, recording->loss_count) =
            (struct kj_loss){(int64_t)(recording->launch_count - kept),
                             kj_copy_text("the OpenCL driver gave them no length")};
    recording->launch_count = kept;
}

void kj_convert_ticks(struct kj_recording *recording)
{
    const char *fact = kj_recording_fact(recording, KJ_TIMER_FACT);
    if (!fact)
        return;
    drop_untimed(recording);
    double timer_hz = strtod(fact, NULL);
    if (!(timer_hz >= 1 && timer_hz < 1e9))
        return;
    const double scales[UNITS] = {1, 1e9 / timer_hz};
    struct evidence *all = gather(recording, scales);
    for (size_t i = 0; i < recording->clock_count; i++)
        for (size_t j = 0; is_in_ticks(&all[i]) && j < recording->clocks[i].sample_count; j++)
            recording->clocks[i].samples[j].value_s *= scales[TICKS];
    for (size_t i = 0; i < recording->launch_count; i++) {
        struct kj_launch *launch = &recording->launches[i];
        uint32_t clock = device_of(recording, launch)->clock;
        if (clock != KJ_NONE && is_in_ticks(&all[clock])) {
            launch->start_s *= scales[TICKS];
            launch->end_s *= scales[TICKS];
        }
    }
    free(all);
}
