/* Saves a machine's sensor files for a bug report. */
#pragma once

#include "os/error.h"

#include <stdio.h>

bool kj_can_capture(const char *sysroot, struct kj_error *error);

/* Writes a tar archive that unpacks into a sysroot. Only files known to hold no serial number or
 * other identity go in. `sysroot` is NULL for this machine. */
void kj_capture_sensors(const char *sysroot, FILE *archive);
