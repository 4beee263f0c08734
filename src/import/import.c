/* A power log from file to series. */
#include "import/layout.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NO_POWER                                                                                   \
    "%s: no column holds power, energy, or voltage and current; the columns are %s. If one does, " \
    "pick it with --column and give its --unit"

static const char COLUMNS_KEY[] = "columns:";

static bool read_any_format(struct kj_log *log)
{
    bool (*read)(struct kj_log *) = kj_read_power_table;
    while (read == kj_read_power_table && kj_lines_next(log->lines)) {
        if (kj_is_powermetrics(log->lines))
            read = kj_read_powermetrics;
        else if (kj_is_tegrastats(log->lines))
            read = kj_read_tegrastats;
    }
    kj_lines_rewind(log->lines, read == kj_read_power_table);
    return !log->lines->failed && read(log);
}

static void keep_tracks(struct kj_log *log, const bool *kept)
{
    size_t count = 0;
    for (size_t i = 0; i < log->track_count; i++) {
        if (kept[i])
            log->tracks[count++] = log->tracks[i];
        else
            free(log->tracks[i].readings);
    }
    log->track_count = count;
}

/* A table's columns were picked before it was read; other formats name their values as they go. */
static bool pick_tracks(struct kj_log *log)
{
    if (log->columns)
        return true;
    char **names = KJ_NEW(char *, log->track_count);
    bool *kept = KJ_NEW(bool, log->track_count);
    for (size_t i = 0; i < log->track_count; i++)
        names[i] = log->tracks[i].info.name;
    log->columns = log->track_count ? kj_list_names(names, log->track_count)
                                    : kj_copy_text("none that kerjoule uses");
    const char *option = log->options->column;
    log->picked = option && kj_pick_columns(names, log->track_count, option, kept);
    if (log->picked) {
        for (size_t i = 0; i < log->track_count; i++)
            kept[i] |= !kj_measures_energy(&log->tracks[i].info);
        keep_tracks(log, kept);
    } else if (option && !log->options->shared) {
        kj_lines_refuse(log->lines, 0, KJ_COLUMN_NOT_FOUND "; the columns are %s", log->columns);
    }
    free(names);
    free(kept);
    return !log->lines->failed;
}

/* Currents, and voltages other than a GPU's, served only to give power. */
static void drop_spent_tracks(struct kj_log *log)
{
    bool *kept = KJ_NEW(bool, log->track_count);
    for (size_t i = 0; i < log->track_count; i++) {
        const struct kj_sensor_info *info = &log->tracks[i].info;
        kept[i] = info->quantity != KJ_CURRENT &&
                  (info->quantity != KJ_VOLTAGE || info->scope == KJ_SCOPE_GPU);
    }
    keep_tracks(log, kept);
    free(kept);
}

static bool is_taken(const struct kj_log *log, const struct kj_track *track, const char *name)
{
    for (size_t i = 0; i < log->recording->series_count; i++)
        if (strcmp(log->recording->series[i].info.name, name) == 0)
            return true;
    for (const struct kj_track *other = log->tracks; other < track; other++)
        if (strcmp(other->info.name, name) == 0)
            return true;
    return false;
}

/* Columns side by side, such as gpu0_w and gpu1_w, are devices too. */
static void label_by_index(char label[KJ_NAME_SIZE], const struct kj_words *words)
{
    const char *gpu = strstr(words->text, "gpu"), *index = gpu ? gpu + 3 + (gpu[3] == ' ') : "";
    int digits = (int)strspn(index, "0123456789");
    if (digits && (!index[digits] || index[digits] == ' '))
        snprintf(label, KJ_NAME_SIZE, "GPU %.*s", digits, index);
}

static void name_track(const struct kj_log *log, struct kj_track *track)
{
    struct kj_sensor_info *info = &track->info;
    const struct kj_log_device *device = &log->devices[track->device];
    KJ_SET_TEXT(info->label, device->label);
    info->hardware = device->hardware;
    if (!*info->label)
        label_by_index(info->label, &track->words);
    char name[KJ_NAME_SIZE];
    if (log->device_count > 1 + (log->format == KJ_HWINFO) && *device->label) {
        snprintf(name, sizeof name, "%.80s (%.42s)", info->name, device->label);
        KJ_SET_TEXT(info->name, name);
    }
    KJ_SET_TEXT(name, info->name);
    for (unsigned number = 2; is_taken(log, track, info->name); number++)
        snprintf(info->name, sizeof info->name, "%.110s #%u", name, number);
}

/* Only NVIDIA's limit binds within seconds; a processor may pass its own for minutes. */
static void state_nvidia_limits(struct kj_log *log, struct kj_track *board)
{
    board->info.gain_error = 0.05;
    for (const struct kj_track *track = log->tracks; track < log->tracks + log->track_count;
         track++)
        for (size_t i = 0; track->device == board->device &&
                           track->info.quantity == KJ_POWER_LIMIT && i < track->count;
             i++)
            board->info.limit_w = fmax(board->info.limit_w, track->readings[i].value);
}

static void move_to_recording(struct kj_log *log)
{
    struct kj_recording *recording = log->recording;
    double shift_s = 0;
    if (!log->from_zero || (!isnan(recording->wall_s) && kj_stamps_are_absolute(&log->stamps)))
        shift_s = log->shift_s + kj_stamps_place(&log->stamps);
    for (struct kj_track *track = log->tracks; track < log->tracks + log->track_count; track++)
        if (log->format == KJ_NVIDIA_SMI && track->info.scope == KJ_SCOPE_BOARD)
            state_nvidia_limits(log, track);
    for (struct kj_track *track = log->tracks; track < log->tracks + log->track_count; track++) {
        for (size_t i = 0; shift_s != 0 && i < track->count; i++)
            track->readings[i].time_s += shift_s;
        for (size_t i = 0; i < log->pause_count && kj_measures_energy(&track->info); i++)
            *KJ_APPEND(recording->gaps, recording->gap_count) =
                (struct kj_gap){(uint32_t)recording->series_count, log->pauses[i].from_s + shift_s,
                                log->pauses[i].to_s + shift_s, kj_copy_text("the log was paused")};
        struct kj_series *series = kj_recording_add_series(recording, &track->info);
        series->readings = track->readings;
        series->reading_count = track->count;
        track->readings = NULL;
    }
}

/* Under the same name but for the number that made it unique, and starting soon after. */
static bool continues(const struct kj_series *earlier, const struct kj_series *later)
{
    size_t length = strlen(earlier->info.name);
    if (strncmp(earlier->info.name, later->info.name, length) != 0 ||
        strncmp(later->info.name + length, " #", 2) != 0 ||
        earlier->info.quantity != later->info.quantity)
        return false;
    if (!earlier->reading_count || !later->reading_count)
        return true;
    double pause_s = later->readings->time_s - earlier->readings[earlier->reading_count - 1].time_s;
    return pause_s >= 0 && pause_s < 600;
}

/* A logger that starts a new file now and then still has the same sensors. */
static void join_with_previous_log(struct kj_recording *recording, size_t count)
{
    if (recording->series_count < 2 * count)
        return;
    struct kj_series *later = recording->series + recording->series_count - count,
                     *earlier = later - count;
    for (size_t i = 0; i < count; i++)
        if (!continues(&earlier[i], &later[i]))
            return;
    recording->series_count -= count;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < later[i].reading_count; j++)
            *KJ_APPEND(earlier[i].readings, earlier[i].reading_count) = later[i].readings[j];
        free(later[i].readings);
    }
    for (struct kj_gap *gap = recording->gaps; gap < recording->gaps + recording->gap_count; gap++)
        if (gap->series != KJ_NONE && gap->series >= recording->series_count)
            gap->series -= (uint32_t)count;
}

static bool import_log(struct kj_log *log)
{
    if (!kj_stamps_init(&log->stamps, log->lines, log->recording, log->options->date_order))
        return false;
    log->stamps.in_sequence = true;
    if (!read_any_format(log) || !pick_tracks(log) || !kj_log_order_rows(log))
        return false;
    kj_log_derive_power(log);
    drop_spent_tracks(log);
    if (!log->track_count)
        return KJ_FAIL(log->lines->error, NO_POWER, log->lines->path, log->columns);
    bool has_power = false;
    for (struct kj_track *track = log->tracks; track < log->tracks + log->track_count; track++) {
        name_track(log, track);
        has_power |= kj_measures_energy(&track->info);
    }
    if (!kj_log_nest_sensors(log))
        return false;
    if (has_power && log->options->column && !log->picked)
        kj_log_note(log, KJ_COLUMN_NOT_FOUND
                    ", so all were read; if it was meant for this log, correct it.");
    if (!has_power)
        *KJ_APPEND(log->recording->facts, log->recording->fact_count) = (struct kj_fact){
            kj_format("%s%s", COLUMNS_KEY, log->lines->path), kj_copy_text(log->columns)};
    move_to_recording(log);
    join_with_previous_log(log->recording, log->track_count);
    return true;
}

bool kj_import_power(const char *path, const struct kj_import_options *options,
                     struct kj_recording *recording, struct kj_error *error)
{
    static const struct kj_import_options none;
    struct kj_lines lines;
    struct kj_log log = {
        .lines = &lines, .options = options ? options : &none, .recording = recording};
    bool imported = kj_lines_open(&lines, path, error) && import_log(&log);
    kj_log_free(&log);
    kj_lines_close(&lines);
    return imported;
}

bool kj_import_require_power(const struct kj_recording *recording, struct kj_error *error)
{
    const struct kj_series *empty = NULL;
    for (const struct kj_series *series = recording->series;
         series < recording->series + recording->series_count; series++) {
        if (!kj_measures_energy(&series->info))
            continue;
        for (size_t i = 0; i < series->reading_count; i++)
            if (!isnan(series->readings[i].value))
                return true;
        empty = empty ? empty : series;
    }
    if (empty)
        return KJ_FAIL(error,
                       "\"%s\" holds no readings, only placeholders; log a sensor that the device "
                       "has, or pick another column with --column",
                       empty->info.name);
    for (const struct kj_fact *fact = recording->facts;
         fact < recording->facts + recording->fact_count; fact++)
        if (strncmp(fact->key, COLUMNS_KEY, strlen(COLUMNS_KEY)) == 0)
            return KJ_FAIL(error, NO_POWER, fact->key + strlen(COLUMNS_KEY), fact->value);
    return KJ_FAIL(error, "nothing measures power; add a log with --power");
}
