/* What only Linux has. */
#include "cli/bench/clocks.h"
#include "cli/command.h"
#include "cli/inject.h"
#include "sensors/capture.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static int refuse_bench(int argc, char **argv)
{
    return kj_complain(
        "bench can replay kernels on Linux only. Here, use kerjoule run, or repeat a "
        "kernel from your program with libkerjoule's kj_measure");
}

const struct kj_command kj_bench_command = {
    .name = "bench",
    .summary = "Measure chosen kernels by replaying them (on Linux only)",
    .run = refuse_bench,
};

void kj_clocks_recover(const char *sysroot)
{
}

void kj_inject_cuda(void)
{
}

bool kj_can_capture(const char *sysroot, struct kj_error *error)
{
    return KJ_FAIL(error, "--capture saves Linux's sensor files; here, save the output of kerjoule "
                          "sensors --format json instead");
}

void kj_capture_sensors(const char *sysroot, FILE *archive)
{
}
