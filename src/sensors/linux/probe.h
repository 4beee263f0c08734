/* A sensor that is read from a few files. */
#pragma once

#include "sensors/linux/sysfs.h"
#include "sensors/series.h"

enum { KJ_PROBE_FILES = 10 };

struct kj_probe {
    const struct kj_path *folder;
    const char *files[KJ_PROBE_FILES]; /* "" holds a place, and its reads fail */
    kj_decoder *decode;                /* NULL for kj_decode_number */
    /* A device that a read would wake, and that is left alone while it sleeps. May be NULL. */
    const struct kj_path *sleeper;
    struct kj_source rates; /* its times and thread */
};

/* Adds the sensor, with its problem if a file cannot be opened. */
void kj_probe_add(struct kj_sensors *sensors, struct kj_sensor_info *info, struct kj_probe probe);
/* Adds a series that goes beside energy, only if its files can be opened. */
bool kj_probe_series(struct kj_sensors *sensors, struct kj_sensor_info info, struct kj_probe probe);

bool kj_device_sleeps(const struct kj_path *device);

/* The highest number in the files. */
kj_decoder kj_decode_highest;

/* Keeps a file's text as a fact, under "SUBJECT KEY". */
void kj_fact_from_file(struct kj_sensors *sensors, const char *subject, const char *key,
                       const struct kj_path *folder, const char *name);
