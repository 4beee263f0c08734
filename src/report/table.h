/* The parts of the table format. */
#pragma once

#include "report/report.h"

/* The kernels of each device, under a line about what measured them. */
void kj_print_kernels(FILE *out, const struct kj_result *result,
                      const struct kj_report_options *options);

/* What cannot be separated, and the command that measures it. */
void kj_print_groups(FILE *out, const struct kj_result *result);

/* Such as "a, b and 3 more"; release with free. */
char *kj_group_names(const struct kj_result *result, const struct kj_group_row *group, size_t most);
