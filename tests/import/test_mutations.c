/* Damages every sample in seeded ways: each import must fail with a message or give sound series.
 * An argument sets the number of rounds for a longer search. */
#include "analysis/fit/numbers.h"
#include "analysis/logs/alignment.h"
#include "import/import.h"
#include "os/memory.h"
#include "unit.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROOM = 1 << 14 };

struct text {
    char bytes[ROOM];
    size_t length;
};

static long rounds = 200;
static uint64_t seed = 1;

static size_t below(size_t limit)
{
    return (size_t)(kj_random_uniform(&seed) * (double)limit) % (limit ? limit : 1);
}

static void splice(struct text *text, size_t at, size_t removed, const char *added, size_t length)
{
    if (at + removed > text->length || text->length + length > ROOM)
        return;
    memmove(text->bytes + at + length, text->bytes + at + removed, text->length - at - removed);
    memcpy(text->bytes + at, added, length);
    text->length = text->length - removed + length;
}

static void mutate(struct text *text)
{
    static const char *const pieces[] = {",",
                                         ";",
                                         "\t",
                                         " ",
                                         "\n",
                                         "\r",
                                         "\"",
                                         "#",
                                         "-",
                                         ".",
                                         ":",
                                         "/",
                                         "(",
                                         "[",
                                         "0",
                                         "e29",
                                         "e-300",
                                         "99999999999999999999",
                                         "N/A",
                                         " mW",
                                         "Time",
                                         "index",
                                         "S ",
                                         "GPU Temperature [C]",
                                         "\xEF\xBB\xBF",
                                         " PM",
                                         "+01:00"};
    size_t at = below(text->length + 1), from = below(text->length), length = below(200);
    char copy[200];
    switch (below(5)) {
    case 0:
        copy[0] = (char)below(256);
        splice(text, at, 1, copy, 1);
        break;
    case 1:
        splice(text, at, below(2) ? length : below(4), "", 0);
        break;
    case 2:
        length = from + length > text->length ? text->length - from : length;
        memcpy(copy, text->bytes + from, length);
        splice(text, at, 0, copy, length);
        break;
    case 3:
        text->length = below(4) ? text->length : at;
        break;
    default:
        from = below(KJ_COUNT(pieces));
        splice(text, at, below(2), pieces[from], strlen(pieces[from]));
    }
}

static void assert_sound(const struct kj_recording *recording)
{
    for (const struct kj_series *series = recording->series;
         series < recording->series + recording->series_count; series++) {
        for (const struct kj_series *other = recording->series; other < series; other++)
            assert_string_not_equal(series->info.name, other->info.name);
        for (size_t i = 0; i < series->reading_count; i++)
            assert_true(isfinite(series->readings[i].time_s) && !isinf(series->readings[i].value));
    }
    for (const struct kj_launch *launch = recording->launches;
         launch < recording->launches + recording->launch_count; launch++)
        assert_true(launch->kind < recording->kind_count && launch->start_s <= launch->end_s);
}

static bool import_and_align(const char *kernels, const char *power,
                             const struct kj_import_options *options)
{
    struct kj_recording recording;
    struct kj_error error = {""};
    kj_recording_init(&recording);
    bool imported = kj_import_kernels(kernels, options, &recording, &error) &&
                    kj_import_power(power, options, &recording, &error);
    if (imported) {
        assert_sound(&recording);
        struct kj_log_source log = {power, 0, recording.series_count,
                                    kj_import_is_on_wall_clock(&recording, power), NAN};
        if (kj_align_logs(&recording, &log, 1, below(2), &error))
            assert_sound(&recording);
    } else {
        assert_true(strstr(error.text, kernels) || strstr(error.text, power));
    }
    kj_recording_free(&recording);
    return imported;
}

static long damage_sample(const char *sample, const char *scratch)
{
    static const struct kj_import_options options[] = {
        {0},
        {0},
        {0},
        {.column = "2", .unit = "mW"},
        {.interval_s = 0.5, .date_order = "dmy"},
        {.time_column = "1", .time_unit = "ns", .shared = true}};
    static struct text original, damaged;
    FILE *file = fopen(sample, "rb");
    original.length = fread(original.bytes, 1, ROOM, file);
    fclose(file);
    bool kernels = strstr(sample, "kernels");
    long accepted = 0;
    for (long round = 0; round < rounds; round++) {
        damaged = original;
        for (size_t left = 1 + below(6); left; left--)
            mutate(&damaged);
        file = fopen(scratch, "wb");
        fwrite(damaged.bytes, 1, damaged.length, file);
        fclose(file);
        accepted += import_and_align(kernels ? scratch : "samples/kernels.csv",
                                     kernels ? "samples/shunt.csv" : scratch,
                                     &options[below(KJ_COUNT(options))]);
    }
    return accepted;
}

UNIT_TEST(damaged_files_are_read_soundly_or_refused)
{
    char scratch[] = P_tmpdir "/kerjoule-mutation-XXXXXX";
    close(mkstemp(scratch));
    glob_t samples;
    assert_int_equal(glob("samples/*", 0, NULL, &samples), 0);
    for (size_t i = 0; i < samples.gl_pathc; i++)
        assert_in_range(damage_sample(samples.gl_pathv[i], scratch), 1, rounds - 1);
    globfree(&samples);
    unlink(scratch);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        rounds = strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_files_are_read_soundly_or_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
