#include "cli/inputs.h"
#include "cli/reporting.h"
#include "cli/session.h"
#include "os/file.h"
#include "record/choice.h"

#include <math.h>

struct options {
    const char *output;
    struct kj_texts sensors;
};

static const struct kj_option option_list[] = {
    {"output", 'o', KJ_OPTION_TEXT, offsetof(struct options, output), "FILE",
     "write the report here, not to standard output"},
    {"sensor", 0, KJ_OPTION_TEXTS, offsetof(struct options, sensors), "NAME",
     "use only this sensor, by its name or its device's; may be repeated"},
    {0},
};

static bool is_among(const char *path, struct kj_texts paths)
{
    for (size_t i = 0; i < paths.count; i++)
        if (kj_same_file(path, paths.items[i]))
            return true;
    return false;
}

static bool is_input(const char *path, const struct kj_inputs *inputs)
{
    return is_among(path, inputs->recordings) || is_among(path, inputs->power) ||
           is_among(path, inputs->kernels);
}

static bool write_report(const char *path, const struct kj_result *result,
                         const struct kj_reporting *reporting, struct kj_error *error)
{
    FILE *out = path ? kj_file_create(path, error) : stdout;
    if (!out)
        return false;
    reporting->chosen_format->write(out, result, &reporting->report);
    /* CSV has no place for them. */
    for (size_t i = 0; reporting->chosen_format->write == kj_write_csv && i < result->warning_count;
         i++)
        kj_complain("warning: %s", result->warnings[i]);
    return kj_file_finish(out, path ? path : "the report", error);
}

static int report(int argc, char **argv)
{
    struct kj_inputs inputs = {0};
    struct kj_reporting reporting = KJ_DEFAULT_REPORTING;
    struct options options = {0};
    int first = kj_parse_options(&kj_report_command,
                                 (struct kj_option_group[]){{option_list, &options},
                                                            {kj_format_option_list, &reporting},
                                                            {kj_analysis_option_list, &reporting},
                                                            {kj_input_option_list, &inputs},
                                                            {0}},
                                 argc, argv);
    inputs.recordings = (struct kj_texts){(const char **)argv + first, (size_t)(argc - first)};
    const char *last_run = KJ_DEFAULT_RECORDING;
    if (!inputs.recordings.count && !inputs.power.count && !inputs.kernels.count)
        inputs.recordings = (struct kj_texts){&last_run, 1};
    if (options.output && is_input(options.output, &inputs))
        return kj_complain("%s is also an input; name another file with -o", options.output);

    struct kj_recording recording;
    struct kj_result result = {0};
    struct kj_error error;
    kj_recording_init(&recording);
    bool done = kj_check_reporting(&reporting, &error) &&
                kj_load_inputs(&inputs, &recording, &error) &&
                kj_keep_sensors(&recording, options.sensors.items, options.sensors.count, &error) &&
                kj_analyse_as_asked(&recording, &reporting, &result, &error) &&
                write_report(options.output, &result, &reporting, &error);
    kj_result_free(&result);
    kj_recording_free(&recording);
    return done ? 0 : kj_complain("%s", error.text);
}

const struct kj_command kj_report_command = {
    .name = "report",
    .summary = "Analyse a recording, saved logs, or both",
    .usage = "[FILE...] [OPTION...]",
    .examples = "  kerjoule report\n"
                "  kerjoule report train.kj --skip 20 --format json -o train.json\n"
                "  kerjoule report *.kj    (the ranks of one MPI job)\n"
                "  kerjoule report --power power.csv --kernels kernels.csv\n",
    .run = report,
};
