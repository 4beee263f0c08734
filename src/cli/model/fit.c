#include "cli/model/model_file.h"
#include "cli/model/observation_table.h"
#include "cli/model/subcommands.h"
#include "cli/reporting.h"
#include "os/file.h"
#include "record/format.h"
#include "record/load.h"

#include <string.h>
#include <sys/stat.h>

struct options {
    const char *output;
    double units;
    struct kj_reporting reporting;
};

#define AT(field) offsetof(struct options, field)

static const struct kj_option option_list[] = {
    {"output", 'o', KJ_OPTION_TEXT, AT(output), "MODEL", "where to save the model"},
    {"units", 0, KJ_OPTION_NUMBER, AT(units), "N",
     "the device's compute units, for a table that does not say"},
    {"skip", 0, KJ_OPTION_NUMBER, AT(reporting.skip_s), "SECONDS",
     "leave out the start of each recording"},
    {0},
};

/* A pipe cannot be looked into twice, so it is taken for a table. */
static bool is_recording(const char *path)
{
    struct stat status;
    char start[KJ_MAGIC_SIZE];
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    bool matches = fread(start, sizeof start, 1, file) && !memcmp(start, KJ_MAGIC, sizeof start);
    fclose(file);
    return matches;
}

static bool add_recording(const char *path, const struct kj_reporting *reporting,
                          struct kj_observations *observations, struct kj_error *error)
{
    struct kj_recording recording;
    struct kj_result result = {0};
    struct kj_error cause;
    size_t before = observations->count;
    kj_recording_init(&recording);
    bool added = kj_recording_load(&recording, path, error) &&
                 ((kj_analyse_as_asked(&recording, reporting, &result, &cause) &&
                   kj_observe_result(observations, &result, &cause)) ||
                  KJ_FAIL(error, "%s: %s", path, cause.text));
    if (added && observations->count == before)
        kj_complain("warning: %s adds nothing, as it is too short or its clock never settled",
                    path);
    kj_result_free(&result);
    kj_recording_free(&recording);
    return added;
}

static bool add_file(const char *path, const struct options *options,
                     struct kj_observations *observations, struct kj_error *error)
{
    if (kj_same_file(path, options->output))
        return KJ_FAIL(error, "%s is also an input; name another file with -o", path);
    if (is_recording(path))
        return add_recording(path, &options->reporting, observations, error);
    size_t skipped;
    if (!kj_read_observations(path, observations, &skipped, error))
        return false;
    if (skipped)
        kj_complain("warning: %s: left out %zu row%s without a clock, a power or a load", path,
                    skipped, skipped == 1 ? "" : "s");
    return true;
}

static bool save(const char *path, const struct kj_power_model *model, struct kj_error *error)
{
    FILE *out = kj_file_create_keeping_old(path, error);
    if (out)
        kj_write_model(out, model);
    return out && kj_file_finish(out, path, error);
}

static void print_summary(const struct kj_power_model *model, size_t count)
{
    bool several = model->workloads > 1;
    printf("Fitted %zu observations of %.0f workload%s, from %.0f to %.0f MHz.\n", count,
           model->workloads, several ? "s" : "", model->ranges[KJ_MHZ][0],
           model->ranges[KJ_MHZ][1]);
    printf("On %s left out it erred by %.1f %% on average. Its interval is %+.0f to %+.0f %%.\n",
           several ? "workloads" : "observations", 100 * model->error, 100 * (model->low - 1),
           100 * (model->high - 1));
    if (!several)
        puts("That holds for this workload alone. Add others for a model of the device.");
}

static int fit(int argc, char **argv)
{
    struct options options = {.units = NAN, .reporting = KJ_DEFAULT_REPORTING};
    int first =
        kj_parse_options(&kj_model_fit_command,
                         (struct kj_option_group[]){{option_list, &options}, {0}}, argc, argv);
    if (first == argc || !options.output)
        return kj_complain("name tables or recordings and where to save the model, as in: "
                           "kerjoule model fit table.csv -o board.ini");
    struct kj_observations observations = {0};
    struct kj_power_model model;
    struct kj_error error;
    bool done =
        kj_check_units(options.units, &error) && kj_check_reporting(&options.reporting, &error);
    for (int i = first; done && i < argc; i++)
        done = add_file(argv[i], &options, &observations, &error);
    done = done && kj_fit_model(&observations, options.units, &model, &error) &&
           save(options.output, &model, &error);
    if (done)
        print_summary(&model, observations.count);
    kj_observations_free(&observations);
    return done ? 0 : kj_complain("%s", error.text);
}

const struct kj_command kj_model_fit_command = {
    .name = "model fit",
    .summary = "Fit a power model on tables or recordings",
    .usage = "TABLE|FILE... -o MODEL",
    .examples = "  kerjoule model fit table.csv -o board.ini\n"
                "  kerjoule model fit 177.kj 350.kj 600.kj -o xu3.ini\n",
    .run = fit,
};
