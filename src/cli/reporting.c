#include "cli/reporting.h"

#include "analysis/efficiency.h"
#include "cli/launcher.h"
#include "cli/progress.h"
#include "cli/responses.h"
#include "os/memory.h"
#include "record/load.h"
#include "report/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define AT(field) offsetof(struct kj_reporting, field)

const struct kj_option kj_analysis_option_list[] = {
    {"skip", 0, KJ_OPTION_NUMBER, AT(skip_s), "SECONDS",
     "leave out the start, such as loading and compilation"},
    {"duration", 0, KJ_OPTION_NUMBER, AT(duration_s), "SECONDS", "report on this much after it"},
    {"response", 0, KJ_OPTION_TEXT, AT(response), "NAME",
     "the sensor's response: a profile such as nvidia-hopper, or a file"},
    {"flops", 0, KJ_OPTION_TEXTS, AT(flops), "KERNEL=N",
     "the operations of one launch, for GFLOPS/W; may be repeated"},
    {"model", 0, KJ_OPTION_TEXT, AT(estimate.name), "MODEL",
     "estimate where there is no sensor: a file from `model fit`, or mali-t628"},
    {"tdp", 0, KJ_OPTION_NUMBER, AT(estimate.rated_w), "WATTS",
     "estimate from the device's rated power"},
    {"voltage", 0, KJ_OPTION_NUMBER, AT(estimate.volts), "VOLTS",
     "estimate from this and --current"},
    {"current", 0, KJ_OPTION_NUMBER, AT(estimate.amperes), "AMPERES",
     "what the device draws under load"},
    {0},
};

const struct kj_option kj_format_option_list[] = {
    {"format", 0, KJ_OPTION_TEXT, AT(format), "FORMAT", "table, json, csv, html or trace"},
    {"all", 0, KJ_OPTION_FLAG, AT(report.all), NULL, "list every kernel in the table"},
    {0},
};

struct analysis {
    const struct kj_reporting *reporting;
    struct kj_recording *recording;
    struct kj_progress progress;
};

bool kj_check_reporting(struct kj_reporting *reporting, struct kj_error *error)
{
    if (reporting->skip_s < 0)
        return KJ_FAIL(error, "--skip cannot be negative");
    if (reporting->duration_s <= 0)
        return KJ_FAIL(error, "--duration must be above 0");
    for (size_t i = 0; i < reporting->flops.count; i++)
        if (!kj_parse_flops(reporting->flops.items[i], &(struct kj_flops_claim){0}, error))
            return false;
    reporting->chosen_format = kj_format_named(reporting->format, error);
    return reporting->chosen_format && kj_load_chosen_model(&reporting->estimate, error) &&
           (!reporting->response ||
            kj_load_response(reporting->response, &reporting->chosen_response, error));
}

static struct kj_response response_of(void *context, const struct kj_sensor_info *sensor)
{
    const struct analysis *analysis = context;
    if (analysis->reporting->response)
        return analysis->reporting->chosen_response;
    struct kj_response response;
    struct kj_error error;
    if (kj_recorded_response_of(analysis->recording, sensor, &response, &error))
        return response;
    kj_recording_add_note(
        analysis->recording,
        kj_format("A sensor's response was learned from the run instead: %s.", error.text));
    return KJ_UNKNOWN_RESPONSE;
}

static void show_progress(void *context, double done)
{
    kj_progress_show(&((struct analysis *)context)->progress, done);
}

bool kj_analyse_as_asked(struct kj_recording *recording, const struct kj_reporting *reporting,
                         struct kj_result *result, struct kj_error *error)
{
    struct analysis analysis = {reporting, recording, kj_progress_start("analysing")};
    struct kj_analysis_options options = {.skip_s = reporting->skip_s,
                                          .duration_s = reporting->duration_s,
                                          .flops = reporting->flops.items,
                                          .flops_count = reporting->flops.count,
                                          .model = kj_chosen_model(&reporting->estimate),
                                          .response_of = response_of,
                                          .progress = show_progress,
                                          .context = &analysis};
    bool done = kj_analyse(recording, &options, result, error);
    kj_progress_end(&analysis.progress);
    return done;
}

/* One rank knows nothing of the others that share its sensors, so its own table would mislead. */
static void point_to_ranks(const char *path)
{
    char *pattern = kj_path_for_rank(path, "*"), *printable = kj_printable_text(pattern);
    fprintf(stderr, "\nEach rank has its own recording. For the result: kerjoule report %s\n",
            printable);
    free(printable);
    free(pattern);
}

void kj_report_on_run(const char *path, const struct kj_reporting *reporting)
{
    const char *rank = kj_find_launcher().rank;
    if (rank) {
        if (strcmp(rank, "0") == 0)
            point_to_ranks(path);
        return;
    }
    struct kj_recording recording;
    struct kj_result result = {0};
    struct kj_error error;
    kj_recording_init(&recording);
    if (kj_recording_load(&recording, path, &error) &&
        kj_analyse_as_asked(&recording, reporting, &result, &error)) {
        if (reporting->chosen_format->write == kj_write_table)
            fputc('\n', stderr);
        reporting->chosen_format->write(stderr, &result, &reporting->report);
    } else {
        kj_complain("%s", error.text);
    }
    kj_result_free(&result);
    kj_recording_free(&recording);
}
