#include "cli/command.h"
#include "os/file.h"
#include "os/memory.h"
#include "os/os.h"

#include <locale.h>
#include <string.h>

static const struct kj_command *const commands[] = {
    &kj_run_command,       &kj_report_command,  &kj_sensors_command,
    &kj_bench_command,     &kj_compare_command, &kj_watch_command,
    &kj_calibrate_command, &kj_model_command,   &kj_agent_command,
};

static void print_help(FILE *out)
{
    fputs(
        "kerjoule tells how many joules each OpenCL or CUDA kernel used, and how sure that is.\n\n"
        "Usage: kerjoule COMMAND [OPTION...]\n\nCommands:\n",
        out);
    for (size_t i = 0; i < KJ_COUNT(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  kerjoule sensors                 what this machine can measure\n"
          "  kerjoule run -- ./app --size 4   energy per kernel of an unmodified program\n"
          "  kerjoule report --format json    the same run again, for scripts\n"
          "  kerjoule run --help              a command's options\n",
          out);
}

/* OpenBLAS starts a thread per core, and they spin for a while: that would be in the idle readings.
 * One thread also keeps results the same on every machine. */
static void quiet_openblas(void)
{
    void *self = kj_library_open(NULL);
    void (*set_threads)(int) = kj_library_symbol(self, "openblas_set_num_threads");
    int (*stop_threads)(void) = kj_library_symbol(self, "blas_thread_shutdown_");
    if (set_threads)
        set_threads(1);
    if (stop_threads)
        stop_threads();
}

int main(int argc, char **argv)
{
    /* Text is UTF-8 and numbers have points, whatever the user's locale. */
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "UTF-8"); /* its name on older versions of macOS */
    kj_survive_write_errors();
    quiet_openblas();
    if (argc < 2) {
        print_help(stderr);
        return KJ_EXIT_ERROR;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        print_help(stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("kerjoule " KJ_VERSION);
        return 0;
    }
    for (size_t i = 0; i < KJ_COUNT(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return commands[i]->run(argc - 1, argv + 1);
    return kj_complain("there is no command '%s'; see kerjoule --help", argv[1]);
}
