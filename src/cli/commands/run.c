#include "cli/reporting.h"
#include "cli/sensor_options.h"
#include "cli/session.h"

#include <math.h>

static int run(int argc, char **argv)
{
    struct kj_session_options options = {.path = KJ_DEFAULT_RECORDING};
    struct kj_reporting reporting = KJ_DEFAULT_REPORTING;
    int first =
        kj_parse_options(&kj_run_command,
                         (struct kj_option_group[]){{kj_session_option_list, &options},
                                                    {kj_format_option_list, &reporting},
                                                    {kj_analysis_option_list, &reporting},
                                                    {kj_sensor_option_list, &options.sensors},
                                                    {0}},
                         argc, argv);
    if (first == argc)
        return kj_complain("name the program to measure, as in: kerjoule run -- ./app");
    options.program = argv + first;

    struct kj_error error;
    struct kj_session *session =
        kj_check_reporting(&reporting, &error) ? kj_session_open(&options, &error) : NULL;
    if (!session)
        return kj_complain("%s", error.text);
    struct kj_exit exit;
    bool ran = kj_session_run(session, &exit, &error);
    kj_session_close(session);
    if (!ran)
        return kj_complain("%s", error.text);
    kj_report_on_run(options.path, &reporting);
    return kj_exit_like(exit);
}

const struct kj_command kj_run_command = {
    .name = "run",
    .summary = "Record a program and its children, then print the energy of each kernel",
    .usage = "[OPTION...] -- PROGRAM [ARG...]",
    .examples = "  kerjoule run -- ./app --size 4096\n"
                "  kerjoule run -o train.kj --skip 20 -- torchrun train.py\n"
                "  sudo kerjoule run -- ./app    (reads RAPL as root, runs ./app as you)\n",
    .runs_program = true,
    .run = run,
};
