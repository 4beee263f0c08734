#include "cli/bench/server.h"
#include "cli/sensor_options.h"
#include "os/os.h"

#include <math.h>

struct options {
    struct kj_session_options session;
    struct kj_reporting reporting;
    struct kj_bench bench;
    struct kj_texts patterns;
    double top;
    const char *clocks;
};

#define AT(field) offsetof(struct options, field)

static const struct kj_option option_list[] = {
    {"kernel", 'k', KJ_OPTION_TEXTS, AT(patterns), "PATTERN",
     "replay the kernels whose symbol or name matches this regular expression"},
    {"top", 0, KJ_OPTION_NUMBER, AT(top), "N", "otherwise, replay the N heaviest (10)"},
    {"precision", 0, KJ_OPTION_NUMBER, AT(bench.precision_percent), "PERCENT",
     "stop when a kernel's power is known this well (2)"},
    {"time-limit", 0, KJ_OPTION_NUMBER, AT(bench.limit_s), "SECONDS",
     "or after this long (2; longer for a slow sensor)"},
    {"compute-units", 0, KJ_OPTION_FLAG, AT(bench.compute_units), NULL,
     "vary how many compute units are busy, and give the power of one"},
    {"clock", 0, KJ_OPTION_TEXT, AT(clocks), "MHZ",
     "hold the GPU at this clock, at each of a list such as 400,800, or at all"},
    {0},
};

static bool check(const struct options *options, struct kj_error *error)
{
    if (options->top < 1 || options->top > 10000 || options->top != floor(options->top))
        return KJ_FAIL(error, "--top takes a whole number from 1 to 10000");
    if (options->bench.precision_percent <= 0)
        return KJ_FAIL(error, "--precision must be above 0");
    if (options->bench.limit_s <= 0 || options->bench.limit_s > 86400)
        return KJ_FAIL(error, "--time-limit must be above 0, and at most a day");
    return true;
}

static bool record(struct options *options, struct kj_exit *exit, struct kj_error *error)
{
    struct kj_bench *bench = &options->bench;
    struct kj_bench_server *server = kj_bench_listen(error);
    if (!server)
        return false;
    kj_recording_init(&bench->mirror);
    bench->origin_ns = kj_now_ns();
    options->session.mirror = kj_builder_new(&bench->mirror, bench->origin_ns);
    bench->session = kj_session_open(&options->session, error);
    bool ran = bench->session && kj_bench_serve(server, bench, error) &&
               kj_session_run(bench->session, exit, error);
    kj_bench_hang_up(server);
    if (bench->session) {
        struct kj_sink sink = kj_session_sink(bench->session);
        kj_choice_explain(bench->choice, &sink);
        kj_session_close(bench->session);
    }
    kj_builder_free(options->session.mirror);
    kj_recording_free(&bench->mirror);
    return ran;
}

/* The clock files are opened before the session gives up root. */
static bool prepare_and_record(struct options *options, struct kj_exit *exit,
                               struct kj_error *error)
{
    struct kj_bench *bench = &options->bench;
    const char *sysroot = options->session.sensors.sysroot ? options->session.sensors.sysroot : "";
    if (!check(options, error) || !kj_check_reporting(&options->reporting, error) ||
        !(bench->choice = kj_choice_new(&options->patterns, (int)options->top, error)))
        return false;
    kj_clocks_recover(sysroot);
    bool ran =
        (!options->clocks || (bench->clocks = kj_clocks_open(sysroot, options->clocks, error))) &&
        record(options, exit, error);
    if (bench->clocks)
        kj_clocks_close(bench->clocks);
    kj_choice_free(bench->choice);
    return ran;
}

static int run(int argc, char **argv)
{
    struct options options = {
        .session = {.path = KJ_DEFAULT_RECORDING},
        .reporting = KJ_DEFAULT_REPORTING,
        .bench = {.precision_percent = 2, .limit_s = NAN, .reporting = &options.reporting},
        .top = 10};
    int first = kj_parse_options(
        &kj_bench_command,
        (struct kj_option_group[]){{option_list, &options},
                                   {kj_session_option_list, &options.session},
                                   {kj_format_option_list, &options.reporting},
                                   {kj_analysis_option_list, &options.reporting},
                                   {kj_sensor_option_list, &options.session.sensors},
                                   {0}},
        argc, argv);
    if (first == argc)
        return kj_complain("name the program to measure, as in: kerjoule bench -- ./app");
    options.session.program = argv + first;

    struct kj_exit exit;
    struct kj_error error;
    if (!prepare_and_record(&options, &exit, &error))
        return kj_complain("%s", error.text);
    kj_report_on_run(options.session.path, &options.reporting);
    return kj_exit_like(exit);
}

const struct kj_command kj_bench_command = {
    .name = "bench",
    .summary = "Measure chosen kernels directly, by replaying them in place",
    .usage = "[OPTION...] -- PROGRAM [ARG...]",
    .examples = "  kerjoule bench -- python train.py\n"
                "  kerjoule bench --kernel 'scale|add' -- ./app\n"
                "  kerjoule bench --kernel sgemm --compute-units -- ./app\n"
                "  sudo kerjoule bench --kernel sgemm --clock all -- ./app\n",
    .runs_program = true,
    .run = run,
};
