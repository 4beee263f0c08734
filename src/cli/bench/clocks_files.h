/* The files that set one GPU's clock. */
#pragma once

#include "cli/bench/clocks.h"
#include "sensors/linux/sysfs.h"

enum { KJ_FLOOR, KJ_CEILING, KJ_BOOST, KJ_CLOCK_FILES };

struct kj_clock_knob {
    struct kj_path folder;
    struct kj_hardware_id hardware;
    const char *const *names; /* of its files; KJ_BOOST's may be NULL */
    int handles[KJ_CLOCK_FILES];
    double unit_hz;
    int64_t levels[KJ_MOST_CLOCKS]; /* rising, in the files' unit */
    size_t level_count;
    bool stepless; /* takes any value between its levels */
};

/* Release with free. */
struct kj_clock_knob *kj_find_knobs(const char *sysroot, size_t *count);

bool kj_knob_open(struct kj_clock_knob *knob, struct kj_error *error);
void kj_knob_close(struct kj_clock_knob *knob);
void kj_knob_read(const struct kj_clock_knob *knob, int64_t values[KJ_CLOCK_FILES]);
bool kj_knob_write(const struct kj_clock_knob *knob, const int64_t values[KJ_CLOCK_FILES]);
