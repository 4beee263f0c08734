#include "cli/reporting.h"
#include "os/file.h"
#include "os/memory.h"
#include "record/load.h"
#include "report/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { EXIT_REGRESSION = 1, MOST_SIDES = 26 };

struct options {
    const char *output, *format;
    bool all;
    double fail_above;
    struct kj_texts regions;
    struct kj_reporting reporting;
};

#define AT(field) offsetof(struct options, field)

static const struct kj_option option_list[] = {
    {"output", 'o', KJ_OPTION_TEXT, AT(output), "FILE", "write here, not to standard output"},
    {"format", 0, KJ_OPTION_TEXT, AT(format), "FORMAT", "table or json"},
    {"all", 0, KJ_OPTION_FLAG, AT(all), NULL, "list every region and kernel in the table"},
    {"fail-above", 0, KJ_OPTION_NUMBER, AT(fail_above), "PERCENT",
     "exit with 1 if the energy of the whole run or of a region surely rose by more than this"},
    {"region", 0, KJ_OPTION_TEXTS, AT(regions), "NAME",
     "let only this region, or pattern, decide that; may be repeated"},
    {0},
};

static bool add_run(struct kj_comparison *comparison, size_t side, const char *path,
                    const struct options *options, struct kj_error *error)
{
    if (options->output && kj_same_file(path, options->output))
        return KJ_FAIL(error, "%s is also an input; name another file with -o", path);
    struct kj_recording recording;
    struct kj_result result = {0};
    struct kj_error cause;
    kj_recording_init(&recording);
    bool done = kj_recording_load(&recording, path, error) &&
                (kj_analyse_as_asked(&recording, &options->reporting, &result, &cause) ||
                 KJ_FAIL(error, "%s: %s", path, cause.text));
    if (done)
        kj_comparison_add(comparison, side, &result);
    kj_result_free(&result);
    kj_recording_free(&recording);
    return done;
}

/* One run given twice would pass for two that agree exactly. Paths are joined by zeros. */
static bool is_new_run(const char *paths, const char *path, struct kj_error *error)
{
    for (const char *earlier = paths; earlier < path; earlier += strlen(earlier) + 1)
        if (kj_same_file(earlier, path))
            return KJ_FAIL(error, "%s is named twice on one side; name each run once", path);
    return true;
}

/* Commas separate runs, unless they are part of a file's name. */
static bool add_side(struct kj_comparison *comparison, size_t side, const struct options *options,
                     struct kj_error *error)
{
    const char *label = comparison->sides[side].label;
    char *paths = kj_copy_text(label), *rest = paths;
    const char *separators = kj_same_file(label, label) ? "" : ",";
    bool done = true;
    for (const char *path; done && (path = strsep(&rest, separators));)
        if (*path || (!rest && !comparison->sides[side].run_count))
            done =
                is_new_run(paths, path, error) && add_run(comparison, side, path, options, error);
    free(paths);
    return done;
}

static bool check_options(struct options *options, int side_count, struct kj_error *error)
{
    if (side_count < 2)
        return KJ_FAIL(error,
                       "name at least two recordings, as in: kerjoule compare old.kj new.kj");
    if (side_count > MOST_SIDES)
        return KJ_FAIL(error, "compare takes at most %d sides; join a side's runs with commas",
                       MOST_SIDES);
    if (strcasecmp(options->format, "table") != 0 && strcasecmp(options->format, "json") != 0)
        return KJ_FAIL(error, "compare has no format '%s'; choose table or json", options->format);
    if (options->fail_above < 0)
        return KJ_FAIL(error, "--fail-above cannot be negative");
    if (options->regions.count && isnan(options->fail_above))
        return KJ_FAIL(error, "--region chooses what --fail-above judges, so give that too");
    return kj_check_reporting(&options->reporting, error);
}

static bool write_comparison(const struct kj_comparison *comparison, const struct options *options,
                             struct kj_error *error)
{
    FILE *out = options->output ? kj_file_create(options->output, error) : stdout;
    if (!out)
        return false;
    if (strcasecmp(options->format, "json") == 0)
        kj_write_comparison_json(out, comparison);
    else
        kj_write_comparison_table(out, comparison, options->all);
    return kj_file_finish(out, options->output ? options->output : "the comparison", error);
}

static int compare(int argc, char **argv)
{
    struct options options = {
        .format = "table", .fail_above = NAN, .reporting = KJ_DEFAULT_REPORTING};
    int first = kj_parse_options(
        &kj_compare_command,
        (struct kj_option_group[]){
            {option_list, &options}, {kj_analysis_option_list, &options.reporting}, {0}},
        argc, argv);
    struct kj_error error;
    if (!check_options(&options, argc - first, &error))
        return kj_complain("%s", error.text);

    struct kj_comparison comparison =
        kj_comparison_new((const char *const *)argv + first, (size_t)(argc - first));
    bool done = true;
    for (size_t side = 0; done && side < comparison.side_count; side++)
        done = add_side(&comparison, side, &options, &error);
    if (done)
        kj_compare(&comparison);
    done = done &&
           (isnan(options.fail_above) ||
            kj_find_regressions(&comparison, options.fail_above / 100, options.regions.items,
                                options.regions.count, &error)) &&
           write_comparison(&comparison, &options, &error);
    int status = !done ? kj_complain("%s", error.text) : comparison.regressed ? EXIT_REGRESSION : 0;
    kj_comparison_free(&comparison);
    return status;
}

const struct kj_command kj_compare_command = {
    .name = "compare",
    .summary = "Set recordings side by side: time, energy and work per joule",
    .usage = "[OPTION...] A B...",
    .examples = "  kerjoule compare before.kj after.kj\n"
                "  kerjoule compare a1.kj,a2.kj,a3.kj b1.kj,b2.kj,b3.kj    (three runs of each)\n"
                "  kerjoule compare main.kj branch.kj --fail-above 5 --region step\n",
    .run = compare,
};
