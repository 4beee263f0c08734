/* Which part of a machine a column of power or energy is about. */
#pragma once

#include "import/log.h"

enum kj_part {
    KJ_PART_UNKNOWN,
    KJ_PART_SYSTEM,
    KJ_PART_TOTAL, /* of the other columns */
    KJ_PART_PACKAGE,
    KJ_PART_IN_PACKAGE,
    KJ_PART_CPU,
    KJ_PART_IN_CPU,
    KJ_PART_BUILT_IN_GPU,
    KJ_PART_PACKAGE_MEMORY,
    KJ_PART_BOARD,
    KJ_PART_GPU,
    KJ_PART_IN_GPU,
    KJ_PART_MEMORY,
    KJ_PART_SUPPLY,
    KJ_PART_IN_SUPPLY,
    KJ_PART_RAIL,
    KJ_PARTS
};

struct kj_part_traits {
    enum kj_scope scope;
    enum kj_part inside[4]; /* what may hold it, nearest first, up to KJ_PART_UNKNOWN */
};

extern const struct kj_part_traits kj_part_traits[KJ_PARTS];

/* `rank` is lower for the name that is the surer sign of that part. */
enum kj_part kj_part_of(const struct kj_words *words, enum kj_log_format format, int *rank);
