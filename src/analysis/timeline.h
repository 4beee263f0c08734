#pragma once

#include "record/recording.h"

/* Moves launches, bursts and readings from their own clocks to the host's, and puts each in
 * order of time. */
void kj_align_clocks(struct kj_recording *recording);
