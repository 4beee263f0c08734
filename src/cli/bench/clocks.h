/* Holds a GPU's clock through the files of i915, xe or devfreq. The settings as they were go into a
 * journal first, so that the next run can put them back after a kill. */
#pragma once

#include "os/error.h"
#include "record/records.h"

#include <stddef.h>

enum { KJ_MOST_CLOCKS = 64 };

struct kj_clocks;

/* `wanted` is "all" or a list of MHz. Opens all that it needs, so root may be given up after. */
struct kj_clocks *kj_clocks_open(const char *sysroot, const char *wanted, struct kj_error *error);
/* Restores the settings first. */
void kj_clocks_close(struct kj_clocks *clocks);

/* The wanted clocks of the device's GPU. For none, the error is a clause that says why. */
size_t kj_clocks_of(const struct kj_clocks *clocks, const struct kj_device_info *device,
                    double hertz[KJ_MOST_CLOCKS], struct kj_error *error);
bool kj_clocks_hold(struct kj_clocks *clocks, const struct kj_device_info *device, double hertz,
                    struct kj_error *error);
void kj_clocks_restore(struct kj_clocks *clocks);

/* Puts back what a killed run left held, and says so on standard error. */
void kj_clocks_recover(const char *sysroot);
