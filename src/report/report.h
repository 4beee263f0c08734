/* The report formats, each written from a result alone. */
#pragma once

#include "analysis/result.h"

#include <stdio.h>

struct kj_report_options {
    bool all; /* the table lists every kernel, not only the heaviest */
};

struct kj_format {
    const char *name;
    void (*write)(FILE *out, const struct kj_result *result,
                  const struct kj_report_options *options);
};

/* NULL if there is none of that name. */
const struct kj_format *kj_format_named(const char *name, struct kj_error *error);

void kj_write_table(FILE *out, const struct kj_result *result,
                    const struct kj_report_options *options);
void kj_write_json(FILE *out, const struct kj_result *result,
                   const struct kj_report_options *options);
void kj_write_csv(FILE *out, const struct kj_result *result,
                  const struct kj_report_options *options);
void kj_write_html(FILE *out, const struct kj_result *result,
                   const struct kj_report_options *options);
void kj_write_trace(FILE *out, const struct kj_result *result,
                    const struct kj_report_options *options);
