#include "cli/calibrate/load.h"
#include "cli/calibrate/outcome.h"
#include "cli/sensor_options.h"
#include "cli/session.h"
#include "os/folder.h"
#include "os/memory.h"
#include "os/os.h"

#include <stdlib.h>

struct options {
    struct kj_session_options session;
    const char *device;
    double duration_s;
    bool load_only;
};

#define AT(field) offsetof(struct options, field)

static const struct kj_option option_list[] = {
    {"device", 0, KJ_OPTION_TEXT, AT(device), "DEVICE",
     "the OpenCL device, by its number from 0 or a part of its name (the first GPU)"},
    {"duration", 0, KJ_OPTION_NUMBER, AT(duration_s), "SECONDS", "how long the load runs (30)"},
    {"output", 'o', KJ_OPTION_TEXT, AT(session.path), "FILE", "also keep the recording"},
    {"load-only", 0, KJ_OPTION_FLAG, AT(load_only), NULL, "run the load, and measure nothing"},
    {0},
};

/* The load runs as a program of its own, so that it is recorded exactly as any other is. */
static bool record_load(struct options options, struct kj_recording *recording,
                        struct kj_exit *exit, struct kj_error *error)
{
    char *self = kj_installed_path("bin/kerjoule"), *duration = kj_format("%g", options.duration_s);
    options.session.program = (char *[]){self,
                                         "calibrate",
                                         "--load-only",
                                         "--duration",
                                         duration,
                                         options.device ? "--device" : NULL,
                                         (char *)options.device,
                                         NULL};
    options.session.mirror = kj_builder_new(recording, kj_now_ns());
    struct kj_session *session = kj_session_open(&options.session, error);
    if (session)
        fprintf(stderr, "Loading the device for %s s. Leave the machine idle.\n", duration);
    bool ran = session && kj_session_run(session, exit, error);
    if (session)
        kj_session_close(session);
    kj_builder_free(options.session.mirror);
    free(duration);
    free(self);
    return ran;
}

static int calibrate(int argc, char **argv)
{
    struct options options = {.session.path = KJ_NO_FILE, .duration_s = 30};
    int first = kj_parse_options(
        &kj_calibrate_command,
        (struct kj_option_group[]){
            {option_list, &options}, {kj_sensor_option_list, &options.session.sensors}, {0}},
        argc, argv);
    if (first < argc)
        return kj_complain("calibrate brings its own load and takes no program; see --help");
    if (options.duration_s < 2 || options.duration_s > 600)
        return kj_complain("--duration must be from 2 to 600");
    struct kj_error error;
    if (options.load_only)
        return kj_run_calibration_load(options.device, options.duration_s, &error)
                   ? 0
                   : kj_complain("%s", error.text);

    struct kj_recording recording;
    struct kj_exit exit = {0};
    kj_recording_init(&recording);
    /* A load that fails has said why. */
    bool fine = record_load(options, &recording, &exit, &error) &&
                (exit.status || exit.signal || kj_save_calibrations(&recording, &error));
    kj_recording_free(&recording);
    return fine ? kj_exit_like(exit) : kj_complain("%s", error.text);
}

const struct kj_command kj_calibrate_command = {
    .name = "calibrate",
    .summary = "Learn this machine's sensor response with a known load, and save it",
    .usage = "[OPTION...]",
    .examples = "  kerjoule calibrate\n"
                "  kerjoule calibrate --device 1\n"
                "  sudo kerjoule calibrate    (reads RAPL as root, saves in your own folder)\n",
    .run = calibrate,
};
