/* A power log while it is being read. The reader of each format fills tracks; what all formats
 * share then turns them into series. */
#pragma once

#include "import/import.h"
#include "import/stamps.h"
#include "import/words.h"

enum kj_log_format {
    KJ_ANY_TABLE,
    KJ_NVIDIA_SMI,
    KJ_POWER_GADGET,
    KJ_PCM,
    KJ_HWINFO,
    KJ_PTDAEMON,
    KJ_POWERMETRICS,
    KJ_TEGRASTATS,
};

/* One column's readings for one device. */
struct kj_track {
    struct kj_sensor_info info;
    struct kj_words words; /* of the column's name */
    bool has_power_factor; /* a current that was multiplied by it */
    uint32_t device;
    struct kj_reading *readings;
    size_t count;
    size_t row; /* of its latest reading */
};

struct kj_log_device {
    char label[KJ_NAME_SIZE];
    struct kj_hardware_id hardware;
    /* The order of its rows */
    double latest_s, largest_fall_s;
    size_t rises, falls, fall_line;
};

struct kj_log {
    struct kj_lines *lines;
    const struct kj_import_options *options;
    struct kj_recording *recording;
    enum kj_log_format format;
    struct kj_stamps stamps;
    double shift_s;          /* from the tracks' times to those of the stamps */
    double first_interval_s; /* that the first row is a mean over; 0 if like the others */
    bool from_zero;          /* times stay as they are unless the recording has a date */

    struct kj_track *tracks;
    size_t track_count, reading_count, row_count;
    struct kj_log_device *devices;
    size_t device_count;
    struct kj_log_pause {
        double from_s, to_s;
    } * pauses;
    size_t pause_count;
    bool picked;   /* --column matched */
    char *columns; /* their names, for messages */
};

/* Each recognises its format in the preview. */
bool kj_is_powermetrics(struct kj_lines *lines);
bool kj_is_tegrastats(struct kj_lines *lines);
bool kj_read_powermetrics(struct kj_log *log);
bool kj_read_tegrastats(struct kj_log *log);
bool kj_read_power_table(struct kj_log *log);

/* These return an index, or KJ_NONE past the limit. */
uint32_t kj_log_add_device(struct kj_log *log);
uint32_t kj_log_add_track(struct kj_log *log, const char *name, enum kj_quantity quantity,
                          enum kj_scope scope, uint32_t device);

/* Call once for each row, before its readings are added. */
void kj_log_start_row(struct kj_log *log, uint32_t device, double time_s);
bool kj_log_add_reading(struct kj_log *log, uint32_t track, double time_s, double value);

/* For formats that name each value as they go. A second value in one row is ignored. */
bool kj_log_put(struct kj_log *log, const char *name, enum kj_quantity quantity,
                enum kj_scope scope, struct kj_reading reading);

/* A sentence about this file, for the report's warnings. */
void kj_log_note(struct kj_log *log, const char *format, ...) KJ_PRINTF(2);

void kj_log_free(struct kj_log *log);

/* The steps after reading, in order. */
bool kj_log_order_rows(struct kj_log *log);
void kj_log_derive_power(struct kj_log *log);
bool kj_log_nest_sensors(struct kj_log *log);

/* The median time between readings, or 0. */
double kj_track_spacing(const struct kj_track *track);

/* NAN if it gives no power. */
double kj_track_mean_power(const struct kj_track *track);

/* What is left of a name without the words for its quantity: "gpu" of "avg_gpu_power_mw". */
struct kj_words kj_track_subject(const struct kj_track *track);
