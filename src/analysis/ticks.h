#pragma once

#include "record/recording.h"

/* Some drivers give ticks of the host's timer where nanoseconds are due. This tests each device's
 * times against the host's in both units, and converts those that are ticks. Kernels that
 * such a driver gave no length become losses. */
void kj_convert_ticks(struct kj_recording *recording);
