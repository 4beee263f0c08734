/* Sensor responses, which are INI files: the user's own calibrations, and the profiles we ship. */
#pragma once

#include "analysis/fit/fit.h"

/* `name` is a profile's, or the path of a file. */
bool kj_load_response(const char *name, struct kj_response *response, struct kj_error *error);

/* The sensor's calibration, else the profile that it names, else nothing known. */
bool kj_response_of(const struct kj_sensor_info *sensor, struct kj_response *response,
                    struct kj_error *error);
