/* What a column holds, going by its name and unit. */
#pragma once

#include "import/log.h"

struct kj_meaning {
    int quantity;        /* KJ_NO_QUANTITY if it is of no use */
    enum kj_scope scope; /* of anything but power and energy, whose nesting decides it */
    unsigned throttle;   /* the reason that a yes stands for; 0 for a mask of NVML's reasons */
};

/* The quantity that a name states in words, such as "pwr", or KJ_NO_QUANTITY. */
int kj_quantity_of_words(const struct kj_words *words);

/* `unit` may be NULL. */
struct kj_meaning kj_column_meaning(const struct kj_words *words, const struct kj_unit *unit,
                                    enum kj_log_format format);

/* A cell of a throttle column as bits of enum kj_throttle, or NAN. */
double kj_throttle_value(const char *cell, const struct kj_meaning *meaning);

#define KJ_GPU_WORDS "gpu|dgpu|gfx|graphics|g3d|gr3d|mali|nvml|nvidia|cuda"
#define KJ_CPU_WORDS "cpu|cpus|ia|pp0|power plane 0|cluster|clusters|cor|a7|a15|a53|a57"
#define KJ_BUILT_IN_GPU_WORDS "gt|igpu|pp1|power plane 1|uncore|gfx watt"
#define KJ_PACKAGE_WORDS "package|pkg|processor|proc|socket"
#define KJ_MEMORY_WORDS "dram|ram|mem|memory|ddr|dimm|hbm|vram"
