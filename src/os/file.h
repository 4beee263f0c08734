/* Files that we write. As root, none is reached through a link that someone may have planted. */
#pragma once

#include "os/error.h"

#include <stdio.h>

FILE *kj_file_create(const char *path, struct kj_error *error);

/* The same, but a file that is there already is kept as PATH.old. */
FILE *kj_file_create_keeping_old(const char *path, struct kj_error *error);

/* Closes the file, and fails if anything written to it was lost. A reader that has had
 * enough, such as head, is no failure. */
bool kj_file_finish(FILE *file, const char *path, struct kj_error *error);

bool kj_same_file(const char *a, const char *b);
/* A second handle, for reading, on a file that others could rename or delete while we write it.
 * NULL for anything else, such as a pipe. */
FILE *kj_file_hold(const char *path);
/* Whether the path now leads to another file than the held one, or to none. */
bool kj_file_is_displaced(FILE *held, const char *path);

bool kj_is_terminal(FILE *file);

/* Makes a closed pipe or a size limit fail the write and not end the process. */
void kj_survive_write_errors(void);
