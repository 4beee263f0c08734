/* Sensor responses, which are INI files: the user's own calibrations, and the profiles we ship. */
#pragma once

#include "analysis/fit/fit.h"

/* `name` is a profile's, or the path of a file. */
bool kj_load_response(const char *name, struct kj_response *response, struct kj_error *error);

/* The profile that the sensor names, else nothing known. */
bool kj_profile_of(const struct kj_sensor_info *sensor, struct kj_response *response,
                   struct kj_error *error);

/* The calibration of a sensor of this machine, else its profile. */
bool kj_response_of(const struct kj_sensor_info *sensor, struct kj_response *response,
                    struct kj_error *error);

/* The same for a sensor of the machine that made a recording. */
bool kj_recorded_response_of(const struct kj_recording *recording,
                             const struct kj_sensor_info *sensor, struct kj_response *response,
                             struct kj_error *error);

/* Returns the file's path, to release with free, or NULL. */
char *kj_save_calibration(const struct kj_sensor_info *sensor, const struct kj_response *response,
                          struct kj_error *error);
