#include "analysis/fit/numbers.h"
#include "cli/model/model_file.h"
#include "os/memory.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

enum { ROOM = 4096, MUTANTS = 20000 };

static size_t read_shipped(char text[ROOM])
{
    FILE *file = fopen("../../data/models/mali-t628.ini", "r");
    assert_non_null(file);
    size_t length = fread(text, 1, ROOM / 2, file);
    fclose(file);
    return length;
}

static bool parse(char *text, size_t length, struct kj_power_model *model, struct kj_error *error)
{
    FILE *file = fmemopen(text, length, "r");
    assert_non_null(file);
    bool parsed = kj_read_model(file, "model.ini", model, error);
    fclose(file);
    return parsed;
}

static size_t below(uint64_t *seed, size_t count)
{
    return (size_t)(kj_random_uniform(seed) * (double)count) % count;
}

static size_t mutate(char *text, size_t length, uint64_t *seed)
{
    static const char *const words[] = {
        "-", "nan", "inf", "1e308", "e-320", "0",   "\n", "=",  "[",
        ";", " ",   "9",   ".",     "\xff",  "\n ", "%n", "\r", "\nlevel = 700 - 20 1\n"};
    size_t at = below(seed, length), cut = below(seed, 8) ? below(seed, 3) : below(seed, 80);
    const char *word = words[below(seed, KJ_COUNT(words))];
    size_t added = strlen(word);
    cut = cut < length - at ? cut : length - at;
    memmove(text + at + added, text + at + cut, length - at - cut);
    memcpy(text + at, word, added); // NOLINT(bugprone-not-null-terminated-result)
    return length - cut + added;
}

static void check_estimates(const struct kj_power_model *model, const struct kj_power_model *copy)
{
    for (int mhz = 100; mhz < 1000; mhz += 200) {
        struct kj_operating_point point = {{mhz, NAN, NAN, NAN}, NAN};
        struct kj_power_estimate power = kj_estimate_power(model, point);
        assert_true(0 <= power.low_w && power.low_w <= power.watts && power.watts <= power.high_w);
        assert_true(isfinite(power.high_w));
        assert_true(fabs(kj_estimate_power(copy, point).watts - power.watts) <= 1e-4 * power.watts);
    }
}

static void a_damaged_model_is_refused_or_sound(__attribute__((unused)) void **state)
{
    char original[ROOM], text[ROOM];
    size_t original_length = read_shipped(original), accepted = 0;
    uint64_t seed = 1;
    for (int i = 0; i < MUTANTS; i++) {
        size_t length = original_length;
        memcpy(text, original, length);
        for (int j = 0; j <= i % 4; j++)
            length = mutate(text, length, &seed);
        struct kj_power_model model, copy;
        struct kj_error error;
        if (!parse(text, length, &model, &error)) {
            assert_non_null(strstr(error.text, "model.ini"));
            continue;
        }
        accepted++;
        FILE *file = fmemopen(text, sizeof text, "w");
        kj_write_model(file, &model);
        length = (size_t)ftell(file);
        fclose(file);
        assert_true(parse(text, length, &copy, &error));
        check_estimates(&model, &copy);
    }
    assert_in_range(accepted, MUTANTS / 20, MUTANTS - MUTANTS / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_damaged_model_is_refused_or_sound)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
