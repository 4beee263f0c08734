/* `kerjoule run` without the report, and so without LAPACK. */
#include "cli/sensor_options.h"
#include "cli/session.h"

int main(int argc, char **argv)
{
    struct kj_session_options options = {.path = KJ_DEFAULT_RECORDING};
    const struct kj_option_group groups[] = {
        {kj_session_option_list, &options}, {kj_sensor_option_list, &options.sensors}, {0}};
    const struct kj_command run = {.name = "run", .runs_program = true};
    options.program = argv + 1 + kj_parse_options(&run, groups, argc - 1, argv + 1);
    struct kj_error error;
    struct kj_exit exit;
    struct kj_session *session = kj_session_open(&options, &error);
    bool ran = session && kj_session_run(session, &exit, &error);
    if (session)
        kj_session_close(session);
    return ran ? kj_exit_like(exit) : kj_complain("%s", error.text);
}
