#include "unit.h"

#include "cli/macos/protection.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEY(name, value) "<key>com.apple.security.cs." name "</key>\n\t<" value "/>\n"
#define VARIABLES KEY("allow-dyld-environment-variables", "true")
enum { AD_HOC = 2, HARDENED = 0x10000 };

static bool is_restricted(const char *path)
{
    return strcmp(path, "/bin/sh") == 0 || strcmp(path, "/usr/bin/env") == 0;
}

static bool says(const char *words, const void *bytes, size_t size)
{
    char path[] = "/tmp/protection-XXXXXX";
    int handle = mkstemp(path);
    assert_int_equal(write(handle, bytes, size), size);
    close(handle);
    char *obstacle = kj_hook_obstacle(path, is_restricted);
    unlink(path);
    bool found = obstacle && strstr(obstacle, words);
    free(obstacle);
    return found;
}

static bool script_says(const char *words, const char *script)
{
    return says(words, script, strlen(script));
}

struct universal {
    uint32_t header[7];
    struct {
        uint32_t header[8], identity[6], signature[4];
        uint32_t index[7], directory[4], entitlements[2];
        char text[256];
    } thin;
};

static struct universal program(uint32_t flags, const char *entitlements)
{
    struct universal file = {
        {htobe32(0xcafebabe), htobe32(1), [4] = htobe32(28)},
        {.header = {0xfeedfacf, [4] = 2},
         .identity = {0x1b, 24},
         .signature = {0x1d, 16, 72},
         .index = {htobe32(0xfade0cc0), 0, htobe32(2), 0, htobe32(28), htobe32(5), htobe32(44)},
         .directory = {htobe32(0xfade0c02), [3] = htobe32(flags)},
         .entitlements = {htobe32(0xfade7171), htobe32(8 + strlen(entitlements))}}};
    snprintf(file.thin.text, sizeof file.thin.text, "%s", entitlements);
    return file;
}

static bool is_hardened(struct universal file)
{
    bool hardened = says("hardened runtime", &file, sizeof file);
    assert_int_equal(says("hardened runtime", &file.thin, sizeof file.thin), hardened);
    return hardened;
}

UNIT_TEST(a_script_is_as_protected_as_its_interpreter)
{
    assert_true(script_says("strips the hook from /bin/sh ", "#!/bin/sh\n./app\n"));
    assert_true(script_says("from /usr/bin/env ", "#! /usr/bin/env python3\n"));
    assert_false(script_says("", "#!/opt/homebrew/bin/python3\n"));
}

UNIT_TEST(the_hardened_runtime_needs_both_entitlements)
{
    assert_false(is_hardened(program(AD_HOC, "")));
    assert_true(is_hardened(program(HARDENED, "")));
    assert_true(
        is_hardened(program(HARDENED, VARIABLES KEY("disable-library-validation", "false"))));
    assert_false(
        is_hardened(program(HARDENED, VARIABLES KEY("disable-library-validation", "true"))));
}

UNIT_TEST(a_file_cut_short_has_no_signature)
{
    struct universal file = program(HARDENED, "");
    for (size_t size = 0; size < offsetof(struct universal, thin.entitlements); size++)
        assert_false(says("", &file, size));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_script_is_as_protected_as_its_interpreter),
        cmocka_unit_test(the_hardened_runtime_needs_both_entitlements),
        cmocka_unit_test(a_file_cut_short_has_no_signature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
