/* Chooses the sensors whose sum holds each joule once. It allocates nothing. */
#pragma once

#include "record/records.h"

#include <stddef.h>

enum kj_verdict {
    KJ_COUNTED,
    KJ_NOT_ENERGY,
    KJ_UNREADABLE,
    KJ_INSIDE,   /* another */
    KJ_REPEATS,  /* another */
    KJ_CONTAINS, /* those that are counted */
    KJ_UNUSED,
    KJ_MAY_OVERLAP, /* nothing says what it covers, and others are counted */
};

struct kj_sensor_use {
    const struct kj_sensor_info *info;
    bool readable;
    bool unused; /* it measures an accelerator that the program left alone */
    bool needed; /* kernels are measured on it */

    enum kj_verdict verdict;
    size_t other; /* for KJ_INSIDE and KJ_REPEATS */

    const char *original; /* the name at the end of its chain of repeats */
    size_t distance;      /* from there */
};

void kj_choose_counted(struct kj_sensor_use *uses, size_t count);

/* "counted", "inside", "not used" and so on. */
const char *kj_verdict_name(enum kj_verdict verdict);
