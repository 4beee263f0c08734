/* A text file line by line, in constant memory. Its head can be read twice, from a pipe too. */
#pragma once

#include "os/error.h"

#include <stdio.h>

enum { KJ_LONGEST_LINE = 1 << 20, KJ_PREVIEW_LINES = 500 };

struct kj_lines {
    const char *path;
    char *text;      /* the present line, without its end; the caller may change it */
    size_t number;   /* of that line, from 1 */
    bool unfinished; /* the file ends inside it */
    bool failed;     /* the error is set */
    struct kj_error *error;

    FILE *file;
    char *buffer;
    size_t start, end;
    bool previewing, exhausted;
};

/* Starts in preview. Close it even if this fails. */
bool kj_lines_open(struct kj_lines *lines, const char *path, struct kj_error *error);
void kj_lines_close(struct kj_lines *lines);

/* False at the end of the file or of the preview, and once failed. */
bool kj_lines_next(struct kj_lines *lines);

/* Back to the first line. Once `preview` was false, there is no way back. */
void kj_lines_rewind(struct kj_lines *lines, bool preview);

/* Sets the error, with the path and the line unless that is 0. The first error stands. */
void kj_lines_refuse(struct kj_lines *lines, size_t line, const char *format, ...) KJ_PRINTF(3);
#define KJ_REFUSE(lines, ...) (kj_lines_refuse(lines, __VA_ARGS__), false)

/* Drops blanks at both ends, in place. */
char *kj_trim(char *text);
