/* A comparison as a table and as JSON. */
#pragma once

#include "analysis/comparison/comparison.h"

#include <stdio.h>

/* Without `all`, only the heaviest regions and kernels, and any that regressed. */
void kj_write_comparison_table(FILE *out, const struct kj_comparison *comparison, bool all);
void kj_write_comparison_json(FILE *out, const struct kj_comparison *comparison);
