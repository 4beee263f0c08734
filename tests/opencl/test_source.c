#include "replay/opencl/effects.h"
#include "unit.h"

static bool prints(const char *source)
{
    return kj_cl_source_uses(source, "mine", "printf");
}

static void finds_what_the_kernel_may_reach(void **state)
{
    (void)state;
    assert_true(prints("kernel void mine() { if (1) { printf(\"}\"); } }"));
    assert_true(prints("void say() { printf(\"\"); } kernel void mine() { say(); }"));
    assert_true(prints("kernel void a() {} void say() { printf(\"\"); } kernel void mine() {}"));
    assert_true(prints("kernel void other() { printf(\"\"); } kernel void mine() { other(); }"));
    assert_true(prints("kernel void other() {\n#define SAY printf\n} kernel void mine() {}"));
    assert_true(prints("#define K(n) kernel void mi##n() { printf(\"\"); }\nK(ne)"));
    assert_true(prints("#define K(n) kernel void n() { printf(\"\"); }\nK(mine)"));
}

static void ignores_what_it_cannot(void **state)
{
    (void)state;
    assert_false(prints("kernel void mine() { /* printf(); */ } // printf();"));
    assert_false(prints("kernel void mine() { my_printf(\"printf \\\" printf\"); }"));
    assert_false(prints("__kernel void other() { { printf(\"\"); } } kernel void mine() {}"));
    assert_false(prints("kernel void mine() {} kernel void other() { printf(\"{\"); }"));
    assert_false(prints("/* printf"));
    assert_false(prints("\"printf\\"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_what_the_kernel_may_reach),
        cmocka_unit_test(ignores_what_it_cannot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
