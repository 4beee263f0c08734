/* The known load: bursts of random length on a device and, apart from them, on the host. */
#pragma once

#include "os/error.h"

/* `wanted` chooses the device, as for kj_load_device_open. */
bool kj_run_calibration_load(const char *wanted, double duration_s, struct kj_error *error);
