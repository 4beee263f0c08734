/* The diagnosis in words, for every format. */
#pragma once

#include "analysis/diagnosis/diagnosis.h"
#include "report/figures.h"

#include <jansson.h>

/* These hold users' text as it is. */
struct kj_wording {
    char *summary, *evidence, *next_step;
};

struct kj_wording kj_word_finding(const struct kj_result *result,
                                  const struct kj_diagnosis *diagnosis,
                                  const struct kj_finding *finding);
void kj_wording_free(struct kj_wording *wording);

/* "1275 MHz" */
struct kj_figure kj_figure_of_clock(double clock_hz);

/* "47 %", "at least 12 %" */
struct kj_figure kj_figure_of_clock_share(const struct kj_spread *spread);

/* Prints the kernels whose durations vary, then the findings; often nothing. */
void kj_print_diagnosis(FILE *out, const struct kj_result *result,
                        const struct kj_diagnosis *diagnosis);

/* Adds `findings` to the report, and the clock and the spread to each of its `kernels`. */
void kj_json_add_diagnosis(json_t *root, const struct kj_result *result,
                           const struct kj_diagnosis *diagnosis);
