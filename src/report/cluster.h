/* The parts of a report on the ranks of a job. Each does nothing for a single recording. */
#pragma once

#include "report/json_values.h"
#include "report/report.h"

/* Whether the table sums each kernel over the devices, in place of a section for each. */
bool kj_is_brief_cluster(const struct kj_result *result, const struct kj_report_options *options);

void kj_print_cluster_kernels(FILE *out, const struct kj_result *result);
void kj_print_ranks(FILE *out, const struct kj_result *result,
                    const struct kj_report_options *options);
void kj_json_add_cluster(json_t *root, const struct kj_result *result);
