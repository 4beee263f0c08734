/* Saved logs, turned into the same series and launches that a recording gives. docs/logs.md
 * describes the formats.
 *
 * Each call adds to a recording that may hold other input already. Absolute stamps become seconds
 * since recording->wall_s, which is set if it is unknown; other stamps stay as written. */
#pragma once

#include "os/error.h"
#include "record/recording.h"

/* NULL: work it out from the file. */
struct kj_import_options {
    const char *column, *unit, *time_column, *time_unit, *date_order;
    double interval_s; /* between the rows of a log without stamps; 0 if not given */
    /* The options serve several files, so they apply only where a file leaves the matter open. */
    bool shared;
};

/* Power, energy, clocks, temperatures, throttle reasons, limits and load: any of them will do. */
bool kj_import_power(const char *path, const struct kj_import_options *options,
                     struct kj_recording *recording, struct kj_error *error);

/* Once all logs are in: refuses, naming the columns found, if nothing measures power. */
bool kj_import_require_power(const struct kj_recording *recording, struct kj_error *error);

/* A table of launches: name, start_s, end_s and perhaps device. */
bool kj_import_kernels(const char *path, const struct kj_import_options *options,
                       struct kj_recording *recording, struct kj_error *error);

/* Whether an imported file's stamps were absolute. */
bool kj_import_is_on_wall_clock(const struct kj_recording *recording, const char *path);
