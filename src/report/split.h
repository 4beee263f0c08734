/* A shared sensor's idle, CPU and GPU parts, in the table and in the JSON. */
#pragma once

#include "report/json_values.h"

#include <stdio.h>

/* Those that no table of kernels shows. */
void kj_print_splits(FILE *out, const struct kj_result *result);
void kj_json_add_splits(json_t *root, const struct kj_result *result);
