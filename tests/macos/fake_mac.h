/* A pretend Mac behind the macOS back ends. FAKE_MAC lists its traits:
 *
 *   intel      an Intel Mac; otherwise it has Apple Silicon
 *   ultra      two dies
 *   batched    all but the GPU's energy is published every 2 s
 *   still      all but the GPU's energy stands still
 *   restamped  each sample has a new time stamp, moved or not
 *   unstamped  no sample has one
 *   dead-gpu   the GPU is busy, but its energy stands still
 *   neural     the Neural Engine draws 3 W
 *   odd-unit   the memory's channel is not in joules
 *   sandboxed  IOReport and the SMC refuse
 *
 * The GPU draws what the fake meter does (load/meter.h). */
#pragma once

#include "sensors/macos/frameworks.h"

#define FAKE_DECLARE(result, name, ...)                                                            \
    __attribute__((visibility("default"))) result name(__VA_ARGS__);
KJ_CORE_FOUNDATION(FAKE_DECLARE)
KJ_IOKIT(FAKE_DECLARE)
KJ_IOREPORT(FAKE_DECLARE)

enum { FAKE_TIMER_HZ = 24000000 };

bool fake_has(const char *trait);

kj_cf fake_string(const char *text);
kj_cf fake_data(const void *bytes, size_t size);
kj_cf fake_dictionary(void);
const void *fake_bytes(kj_cf string_or_data);
/* These take over the value. */
void fake_append(kj_cf array, kj_cf value);
void fake_set(kj_cf dictionary, const char *key, kj_cf value);
kj_cf fake_get(kj_cf dictionary, const char *key);
