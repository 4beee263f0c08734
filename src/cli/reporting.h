/* From a recording to a written report, for every command that ends in one. */
#pragma once

#include "cli/command.h"
#include "cli/model/choice.h"
#include "report/report.h"

struct kj_reporting {
    double skip_s, duration_s;
    const char *response;
    struct kj_texts flops;
    struct kj_model_choice estimate;
    const char *format;
    struct kj_report_options report;

    const struct kj_format *chosen_format;
    struct kj_response chosen_response;
};

#define KJ_DEFAULT_REPORTING                                                                       \
    ((struct kj_reporting){                                                                        \
        .skip_s = NAN, .duration_s = NAN, .estimate = KJ_NO_MODEL_CHOICE, .format = "table"})

/* Each fills a struct kj_reporting: with what shapes the analysis, and its output. */
extern const struct kj_option kj_analysis_option_list[], kj_format_option_list[];

/* Finds mistakes in the options before any long work. */
bool kj_check_reporting(struct kj_reporting *reporting, struct kj_error *error);

/* Shows progress. Free the result either way. */
bool kj_analyse_as_asked(struct kj_recording *recording, const struct kj_reporting *reporting,
                         struct kj_result *result, struct kj_error *error);

/* Analyses a recording that was just made, and reports on standard error. Its own errors are
 * printed, because the exit status belongs to the measured program. */
void kj_report_on_run(const char *path, const struct kj_reporting *reporting);
