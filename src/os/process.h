/* Running the measured program. For the command alone. */
#pragma once

#include "os/error.h"

#include <stdint.h>

struct kj_exit {
    uint32_t status;
    uint32_t signal; /* 0 unless one ended it */
    /* The last signal by which someone asked it to stop, or 0, and when that came. */
    uint32_t interruption;
    int64_t interrupted_ns;
};

/* Whether kj_program_start would find something to run under this name. */
bool kj_program_exists(const char *name, struct kj_error *error);

/* Starts the one program with our environment and streams. Until it ends, signals sent to us are
 * passed on to it. */
bool kj_program_start(char *const arguments[], struct kj_error *error);
struct kj_exit kj_program_wait(void);

/* Ends this process by the program's signal, or else returns the program's status. */
int kj_exit_like(struct kj_exit exit);

/* Under sudo, gives up root for good and becomes the user who asked. */
bool kj_become_invoking_user(struct kj_error *error);

/* A path below the folder that holds bin/kerjoule; release with free. */
char *kj_installed_path(const char *relative);
/* A path below the user's own kerjoule folder, or NULL without a home; release with free. */
char *kj_user_path(const char *relative);

void kj_host_name(char *name, unsigned size);
