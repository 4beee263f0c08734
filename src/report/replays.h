/* The replays of `bench`, as parts of the table and of the JSON report. */
#pragma once

#include "report/json_values.h"

#include <stdio.h>

void kj_print_replays(FILE *out, const struct kj_result *result);

/* Sets `replays` and `compute_units`. */
void kj_json_add_replays(json_t *root, const struct kj_result *result);
