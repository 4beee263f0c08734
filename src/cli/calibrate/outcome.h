/* What a recording of the calibration load teaches about the sensors. */
#pragma once

#include "record/recording.h"

/* Saves and prints the response of each sensor that followed the load. Fails if none did. */
bool kj_save_calibrations(struct kj_recording *recording, struct kj_error *error);
