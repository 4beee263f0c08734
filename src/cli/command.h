/* A command, its options and its errors. */
#pragma once

#include "os/error.h"
#include "sensors/sensors.h"

#include <stddef.h>

enum { KJ_EXIT_ERROR = 2 };

struct kj_command {
    const char *name;
    const char *summary;
    const char *usage;                 /* what follows "kerjoule NAME" */
    const char *examples;              /* lines, each indented by two spaces */
    bool runs_program;                 /* options end at the first operand */
    int (*run)(int argc, char **argv); /* argv[0] is the command's name */
};

/* One file each, in commands/. */
extern const struct kj_command kj_run_command, kj_report_command, kj_sensors_command,
    kj_bench_command, kj_compare_command, kj_watch_command, kj_calibrate_command, kj_model_command,
    kj_agent_command;

enum kj_option_type {
    KJ_OPTION_FLAG,   /* bool */
    KJ_OPTION_TEXT,   /* const char * */
    KJ_OPTION_TEXTS,  /* struct kj_texts; may be given more than once */
    KJ_OPTION_NUMBER, /* double, finite */
};

struct kj_option {
    const char *name;
    char letter;
    enum kj_option_type type;
    size_t offset;
    const char *argument, *help;
};

/* Options, up to one without a name, and the struct that they fill. */
struct kj_option_group {
    const struct kj_option *options;
    void *target;
};

/* Takes groups up to an empty one, and returns the index of the first operand. Exits after --help
 * or a mistake. */
int kj_parse_options(const struct kj_command *command, const struct kj_option_group *groups,
                     int argc, char **argv);

/* Prints an error and returns KJ_EXIT_ERROR. */
int kj_complain(const char *format, ...) KJ_PRINTF(1);
