/* A shared sensor's idle, CPU and GPU parts, for every format. */
#pragma once

#include "analysis/split/split.h"
#include "report/figures.h"
#include "report/json_values.h"

#include <stdio.h>

enum { KJ_SPLIT_PARTS = 3, KJ_SPLIT_CELLS = 3 };

struct kj_split_part {
    const char *name;
    struct kj_energy energy;
    struct kj_figure cells[KJ_SPLIT_CELLS]; /* mean power, energy and share */
};

/* The GPU's, the CPU's or the idle part. */
struct kj_split_part kj_split_part(const struct kj_result *result, const struct kj_split *split,
                                   size_t index);
enum kj_basis kj_split_basis(const struct kj_split *split);
extern const char kj_split_note[];

/* Those that no table of kernels shows. */
void kj_print_splits(FILE *out, const struct kj_result *result);
void kj_json_add_splits(json_t *root, const struct kj_result *result);
