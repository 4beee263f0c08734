#include "analysis/logs/alignment.h"

#include "analysis/logs/drift.h"
#include "analysis/logs/placement.h"
#include "analysis/logs/repeats.h"
#include "analysis/timeline.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SERIES_TRIED = 8 };

struct aligner {
    struct kj_recording *recording;
    struct kj_log_source *logs;
    struct kj_shape reference;
    const char *reference_name;
    bool reference_on_wall_clock;
    bool binding; /* a report is wrong unless each log is placed */
};

/* How well a series shows the load; 0 for not at all. */
static int rate_series(const struct kj_series *series)
{
    const struct kj_sensor_info *info = &series->info;
    if (!series->reading_count)
        return 0;
    if (!kj_measures_energy(info) || *info->repeats)
        return info->quantity == KJ_LOAD ? 2 : 1;
    return info->scope == KJ_SCOPE_GPU || info->scope == KJ_SCOPE_BOARD || !*info->parent ? 4 : 3;
}

static struct kj_series *clearest_series(const struct kj_recording *recording, size_t first,
                                         size_t count)
{
    struct kj_series *best = NULL;
    for (struct kj_series *series = recording->series + first;
         series < recording->series + first + count; series++)
        if (rate_series(series) > (best ? rate_series(best) : 0))
            best = series;
    return best;
}

struct move {
    double offset_s;
    double drift, pivot_s; /* more for each second after the pivot */
};

static void move_time(double *time_s, struct move move)
{
    *time_s += move.offset_s + (move.drift != 0 ? move.drift * (*time_s - move.pivot_s) : 0);
}

static void move_log(struct kj_recording *recording, const struct kj_log_source *log,
                     struct move move)
{
    if (move.offset_s == 0 && move.drift == 0)
        return;
    for (struct kj_series *series = recording->series + log->first_series;
         series < recording->series + log->first_series + log->series_count; series++)
        for (size_t i = 0; i < series->reading_count; i++)
            move_time(&series->readings[i].time_s, move);
    for (struct kj_gap *gap = recording->gaps; gap < recording->gaps + recording->gap_count;
         gap++) {
        if (gap->series >= log->first_series &&
            gap->series - log->first_series < log->series_count) {
            move_time(&gap->from_s, move);
            move_time(&gap->to_s, move);
        }
    }
}

static void shift_log(struct kj_recording *recording, const struct kj_log_source *log,
                      double offset_s)
{
    move_log(recording, log, (struct move){.offset_s = offset_s});
}

/* The log stays where it first meets the kernels. False if it shows no drift. */
static bool undo_drift(const struct aligner *aligner, const struct kj_log_source *log,
                       const struct kj_series *series)
{
    struct kj_recording *recording = aligner->recording;
    if (!recording->launch_count || !series || !kj_measures_energy(&series->info))
        return false;
    struct kj_shape shape = kj_shape_of_series(series);
    double drift = kj_find_drift(&shape, &aligner->reference),
           pivot_s = fmax(shape.extent.from_s, aligner->reference.extent.from_s);
    if (drift == 0)
        return false;
    move_log(recording, log, (struct move){0, drift, pivot_s});
    kj_recording_add_note(
        recording,
        kj_format("The clock of %s runs %.1f ppm %s than that of the kernels, found by matching "
                  "its shape, so its times were corrected by up to %.3f s; to avoid that, keep "
                  "both clocks in step, as with NTP.",
                  log->name, 1e6 * fabs(drift), drift < 0 ? "faster" : "slower",
                  fabs(drift) *
                      (fmin(shape.extent.to_s, aligner->reference.extent.to_s) - pivot_s)));
    *KJ_APPEND(recording->facts, recording->fact_count) =
        (struct kj_fact){kj_format("drift_ppm:%s", log->name), kj_format("%.3f", 1e6 * drift)};
    return true;
}

/* A log that was written beside an earlier one starts out at that one's offset. */
static double inherited_offset(const struct aligner *aligner, const struct kj_log_source *log,
                               const struct kj_series *series)
{
    struct kj_shape own = kj_shape_of_series(series);
    for (const struct kj_log_source *other = aligner->logs; other < log; other++) {
        const struct kj_series *others =
            clearest_series(aligner->recording, other->first_series, other->series_count);
        if (!others || other->offset_s == 0 || other->on_wall_clock != log->on_wall_clock ||
            (!log->on_wall_clock && kj_measures_energy(&series->info)))
            continue;
        struct kj_shape moved = kj_shape_of_series(others);
        if (kj_shared_time(&own, &moved, other->offset_s) > 0.5)
            return other->offset_s;
    }
    return 0;
}

static bool is_surer(const struct kj_placement *a, const struct kj_placement *b)
{
    if ((a->how == KJ_UNPLACED) != (b->how == KJ_UNPLACED))
        return b->how == KJ_UNPLACED;
    /* One sensor that agrees with the stamps is enough. */
    bool a_agrees = a->how == KJ_AS_STAMPED && a->correlation > 0.5,
         b_agrees = b->how == KJ_AS_STAMPED && b->correlation > 0.5;
    return a_agrees != b_agrees ? a_agrees : a->correlation > b->correlation;
}

/* Of several GPUs, only one may have run the kernels. */
static struct kj_placement place(const struct aligner *aligner, const struct kj_log_source *log,
                                 enum kj_clock_relation relation, struct kj_series **used)
{
    struct kj_series *first = *used,
                     *end = aligner->recording->series + log->first_series + log->series_count;
    struct kj_placement best = {0};
    size_t tried = 0;
    for (struct kj_series *series = first; series < end && tried < MOST_SERIES_TRIED; series++) {
        if (rate_series(series) != rate_series(first))
            continue;
        struct kj_shape shape = kj_shape_of_series(series);
        if (rate_series(series) == 1) /* clocks and temperatures follow a load too loosely */
            return (struct kj_placement){
                relation && kj_shared_time(&shape, &aligner->reference, 0) > 0 ? KJ_AS_STAMPED
                                                                               : KJ_UNPLACED,
                0, 0, NAN, NAN};
        struct kj_placement placement = kj_place_log(&shape, &aligner->reference, relation);
        if (!tried++ || is_surer(&placement, &best)) {
            best = placement;
            *used = series;
        }
    }
    return best;
}

static char *explain_unplaced(const struct aligner *aligner, const struct kj_log_source *log,
                              const struct kj_placement *placement, const struct kj_series *series)
{
    if (!isnan(placement->rival_s))
        return kj_format(
            "%s is on another clock than %s, and its shape matches about equally well with %.3f s "
            "and with %.3f s added to its times; give the right one with --offset",
            log->name, aligner->reference_name, placement->suggested_s, placement->rival_s);
    struct kj_time_range own = kj_shape_of_series(series).extent,
                         wanted = aligner->reference.extent;
    return kj_format("%s (from %.3f to %.3f s) is on another clock than %s (from %.3f to %.3f s), "
                     "and their shapes do not match; if they are of one run, give the seconds to "
                     "add to its times with --offset",
                     log->name, own.from_s, own.to_s, aligner->reference_name, wanted.from_s,
                     wanted.to_s);
}

static void tell(const struct aligner *aligner, const struct kj_log_source *log,
                 const struct kj_placement *placement)
{
    struct kj_recording *recording = aligner->recording;
    static const char *const reasons[] = {[KJ_AS_STAMPED] = "like the log before it",
                                          [KJ_BY_TIME_ZONE] = "as between two time zones",
                                          [KJ_BY_SHAPE] = "found by matching its shape"};
    if (log->offset_s != 0 && placement->how != KJ_UNPLACED)
        kj_recording_add_note(recording,
                              kj_format("%s is on another clock than %s: %.*f s were added to its "
                                        "times, %s; if that is wrong, give --offset.",
                                        log->name, aligner->reference_name,
                                        placement->how == KJ_BY_TIME_ZONE ? 0 : 3, log->offset_s,
                                        reasons[placement->how]));
    if (placement->how != KJ_UNPLACED && !isnan(placement->suggested_s))
        kj_recording_add_note(
            recording,
            kj_format("%s was placed by its stamps, but its shape matches %s better at another "
                      "time; if its clock is off, give --offset %.3f.",
                      log->name, aligner->reference_name,
                      log->offset_s - placement->offset_s + placement->suggested_s));
}

static bool find_offset(struct aligner *aligner, struct kj_log_source *log,
                        struct kj_series *series, struct kj_error *error)
{
    log->offset_s = inherited_offset(aligner, log, series);
    shift_log(aligner->recording, log, log->offset_s);
    enum kj_clock_relation relation = log->offset_s != 0 ? KJ_CLOCKS_ALIKE
                                      : log->on_wall_clock != aligner->reference_on_wall_clock
                                          ? KJ_CLOCKS_UNRELATED
                                      : log->on_wall_clock ? KJ_CLOCKS_WALL
                                                           : KJ_CLOCKS_ALIKE;
    struct kj_placement placement = place(aligner, log, relation, &series);
    shift_log(aligner->recording, log, placement.offset_s);
    if (placement.how != KJ_UNPLACED && undo_drift(aligner, log, series)) {
        /* Drift blurred the match. */
        shift_log(aligner->recording, log, -placement.offset_s);
        struct kj_placement sharper = place(aligner, log, relation, &series);
        placement = sharper.how != KJ_UNPLACED ? sharper : placement;
        shift_log(aligner->recording, log, placement.offset_s);
    }
    log->offset_s += placement.offset_s;
    tell(aligner, log, &placement);
    if (aligner->reference.series && placement.correlation >= 0.7)
        kj_mark_second_opinion(aligner->recording, series, aligner->reference.series);
    if (placement.how != KJ_UNPLACED)
        return true;
    char *cause = explain_unplaced(aligner, log, &placement, series);
    bool refused = aligner->binding && kj_measures_energy(&series->info);
    if (refused)
        kj_set_error(error, "%s", cause);
    else
        kj_recording_add_note(aligner->recording, kj_format("%s.", cause));
    free(cause);
    return !refused;
}

static void choose_reference(struct aligner *aligner)
{
    struct kj_recording *recording = aligner->recording;
    const struct kj_series *series = clearest_series(recording, 0, aligner->logs->first_series);
    aligner->binding = true;
    if (recording->launch_count) {
        aligner->reference = kj_shape_of_launches(recording);
        aligner->reference_name = "the kernels";
    } else if (series && kj_measures_energy(&series->info)) {
        aligner->reference = kj_shape_of_series(series);
        aligner->reference_name = "the recording";
    } else if (!isnan(recording->start_s)) {
        aligner->reference.extent =
            (struct kj_time_range){recording->start_s, fmax(recording->start_s, recording->end_s)};
        aligner->reference.recording = recording;
        aligner->reference_name = "the recording";
    } else {
        aligner->binding = false;
    }
}

bool kj_align_logs(struct kj_recording *recording, struct kj_log_source *logs, size_t count,
                   bool rest_on_wall_clock, struct kj_error *error)
{
    if (!count)
        return true;
    kj_align_clocks(recording);
    struct aligner aligner = {recording, logs, .reference_on_wall_clock = rest_on_wall_clock};
    choose_reference(&aligner);
    for (struct kj_log_source *log = logs; log < logs + count; log++) {
        struct kj_series *series = clearest_series(recording, log->first_series, log->series_count);
        if (!isnan(log->offset_s)) {
            shift_log(recording, log, log->offset_s);
            undo_drift(&aligner, log, series);
        } else if (!series || !aligner.reference_name) {
            log->offset_s = 0;
        } else if (!find_offset(&aligner, log, series, error)) {
            return false;
        }
        kj_mark_repeats_of_log(recording, log);
        if (log->offset_s != 0)
            *KJ_APPEND(recording->facts, recording->fact_count) = (struct kj_fact){
                kj_format("offset_s:%s", log->name), kj_format("%.6f", log->offset_s)};
        if (!aligner.reference_name && series && kj_measures_energy(&series->info)) {
            aligner.reference = kj_shape_of_series(series);
            aligner.reference_name = log->name;
            aligner.reference_on_wall_clock = log->on_wall_clock;
        }
    }
    return true;
}
