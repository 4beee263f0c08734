/* Each target takes a file as far as a user could: to a refusal, or to a report in every format. */
#include "cli/inputs.h"
#include "cli/reporting.h"
#include "fuzz/fuzz.h"
#include "os/memory.h"
#include "sensors/external/board.h"

#include <getopt.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define INPUT "input"
#define TEXTS(...)                                                                                 \
    ((struct kj_texts){(const char *[]){__VA_ARGS__}, KJ_COUNT(((const char *[]){__VA_ARGS__}))})

size_t accepted_inputs;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "fuzz: %s\n", what);
        abort();
    }
}

static void write_format(const char *name, const struct kj_result *result)
{
    FILE *out = fopen("output", "w+b");
    kj_format_named(name, NULL)->write(out, result, &(struct kj_report_options){.all = true});
    require(ftell(out) > 0, "a report is empty");
    require(ftell(out) < 1 << 25, "a small input gave a huge report");
    rewind(out);
    if (strcmp(name, "json") == 0 || strcmp(name, "trace") == 0) {
        json_error_t error;
        json_t *parsed = json_loadf(out, JSON_DECODE_INT_AS_REAL, &error);
        require(parsed, error.text);
        json_decref(parsed);
    }
    fclose(out);
}

static bool report(struct kj_inputs inputs, const char *response)
{
    static const char *const formats[] = {"table", "json", "csv", "html", "trace"};
    struct kj_reporting reporting = KJ_DEFAULT_REPORTING;
    reporting.response = response;
    struct kj_recording recording;
    struct kj_result result = {0};
    struct kj_error error = {""};
    kj_recording_init(&recording);
    bool done = kj_check_reporting(&reporting, &error) &&
                kj_load_inputs(&inputs, &recording, &error) &&
                kj_analyse_as_asked(&recording, &reporting, &result, &error);
    require(done || *error.text, "a refusal has no message");
    for (size_t i = 0; done && i < KJ_COUNT(formats); i++)
        write_format(formats[i], &result);
    kj_result_free(&result);
    kj_recording_free(&recording);
    return done;
}

static bool run(const struct kj_command *command, struct kj_texts words)
{
    optind = 0;
    return command->run((int)words.count, (char **)words.items) == 0;
}

static bool recording(void)
{
    return report((struct kj_inputs){.recordings = TEXTS(INPUT)}, NULL);
}

static bool ranks(void)
{
    return report((struct kj_inputs){.recordings = TEXTS(INPUT, "other.kj")}, NULL);
}

static bool comparison(void)
{
    return run(&kj_compare_command, TEXTS("compare", "-o", "output", INPUT, "other.kj"));
}

static bool power_log(void)
{
    bool alone = report((struct kj_inputs){.power = TEXTS(INPUT)}, NULL);
    return report((struct kj_inputs){.power = TEXTS(INPUT), .kernels = TEXTS("kernels.csv")},
                  NULL) ||
           alone;
}

static bool kernels(void)
{
    return report((struct kj_inputs){.power = TEXTS("power.csv"), .kernels = TEXTS(INPUT)}, NULL);
}

static bool response(void)
{
    return report((struct kj_inputs){.power = TEXTS("power.csv"), .kernels = TEXTS("kernels.csv")},
                  "./" INPUT);
}

static bool model(void)
{
    /* The command closes its output. */
    stdout = fopen("output", "w");
    bool done = run(&kj_model_command, TEXTS("model", "predict", INPUT, "--clock", "500"));
    if (!done)
        fclose(stdout);
    stdout = stderr;
    return done;
}

static bool model_table(void)
{
    return run(&kj_model_command, TEXTS("model", "fit", INPUT, "-o", "output"));
}

/* Only read, since a board file names a bus to write to. */
static bool board(void)
{
    struct kj_board *described = KJ_NEW(struct kj_board, 1);
    FILE *file = fopen(INPUT, "r");
    bool sound = kj_board_read(described, file, INPUT, &(struct kj_error){0});
    fclose(file);
    free(described);
    return sound;
}

static const struct target {
    const char *name;
    bool (*use)(void);
    size_t (*mutate)(uint8_t *, size_t, size_t, unsigned);
    bool through_agent;
} targets[] =
    {
        {"recording", recording, mutate_recording, false},
        {"ranks", ranks, mutate_recording, false},
        {"compare", comparison, mutate_recording, false},
        {"agent", recording, mutate_recording, true},
        {"log", power_log, mutate_text, false},
        {"kernels", kernels, mutate_text, false},
        {"response", response, mutate_text, false},
        {"model", model, mutate_text, false},
        {"model_table", model_table, mutate_text, false},
        {"board", board, mutate_text, false},
},
  *target;

int LLVMFuzzerInitialize(__attribute__((unused)) int *argc, __attribute__((unused)) char ***argv)
{
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < KJ_COUNT(targets); i++)
        if (strcmp(name, targets[i].name) == 0)
            target = &targets[i];
    require(target, "FUZZ_TARGET must name a target");
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return target->mutate(data, size, room, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fopen(INPUT, "wb");
    fwrite(data, 1, size, file);
    fclose(file);
    if (!target->through_agent || record_agent(data, size, INPUT))
        accepted_inputs += target->use();
    return 0;
}
