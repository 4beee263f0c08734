/* The stretch of time that a report is about. */
#include "analysis/steps.h"

#include <math.h>

/* For a log that has clocks but no power. */
static struct kj_time_range extent_of_readings(const struct kj_recording *recording)
{
    struct kj_time_range extent = {NAN, NAN};
    for (size_t i = 0; i < recording->series_count; i++) {
        const struct kj_series *series = &recording->series[i];
        if (series->reading_count)
            extent = (struct kj_time_range){
                fmin(extent.from_s, series->readings[0].time_s),
                fmax(extent.to_s, series->readings[series->reading_count - 1].time_s)};
    }
    return extent;
}

/* For a run whose end was never recorded, that is where its last reading or launch is. */
static struct kj_time_range whole_extent(const struct kj_result *result)
{
    const struct kj_recording *recording = result->recording;
    if (!isnan(recording->end_s))
        return (struct kj_time_range){recording->start_s, recording->end_s};
    struct kj_time_range extent = {NAN, NAN};
    for (size_t i = 0; i < result->sensor_count; i++) {
        struct kj_time_range own = kj_ledger_extent(&result->sensors[i].ledger);
        extent =
            (struct kj_time_range){fmin(extent.from_s, own.from_s), fmax(extent.to_s, own.to_s)};
    }
    if (isnan(extent.from_s) && recording->launch_count) {
        extent.from_s = recording->launches[0].start_s;
        for (size_t i = 0; i < recording->launch_count; i++)
            extent.to_s = fmax(extent.to_s, recording->launches[i].end_s);
    }
    if (isnan(extent.from_s))
        extent = extent_of_readings(recording);
    if (!isnan(recording->start_s))
        extent = (struct kj_time_range){recording->start_s, fmax(recording->start_s, extent.to_s)};
    return isnan(extent.from_s) ? (struct kj_time_range){0, 0} : extent;
}

bool kj_choose_window(struct kj_result *result, const struct kj_analysis_options *options,
                      struct kj_error *error)
{
    struct kj_time_range whole = whole_extent(result);
    result->window = whole;
    result->selection = (struct kj_time_range){-INFINITY, INFINITY};
    if (options->skip_s > 0) {
        result->window.from_s = result->selection.from_s = whole.from_s + options->skip_s;
        if (result->window.from_s >= whole.to_s)
            return KJ_FAIL(error, "--skip %g leaves nothing: the run lasted %.3g s",
                           options->skip_s, whole.to_s - whole.from_s);
    }
    if (!isnan(options->duration_s)) {
        result->selection.to_s = result->window.from_s + options->duration_s;
        result->window.to_s = fmin(whole.to_s, result->selection.to_s);
    }
    return true;
}
