/* Lines cut into cells. */
#pragma once

#include "import/ending.h"
#include "import/lines.h"

#include <csv.h>

enum { KJ_MOST_COLUMNS = 8192 };

struct kj_row {
    char **cells; /* trimmed, and without the empty ones at the end */
    size_t count, line;
    bool cut; /* its writer was stopped inside it */
};

struct kj_rows {
    struct kj_lines *lines;
    char separator;    /* a space stands for any run of blanks */
    struct kj_row row; /* holds until the next is read */

    struct csv_parser parser;
    char *unquoted;
    size_t unquoted_length;
    bool ended, overflowed;
    struct kj_endings endings;
};

void kj_rows_init(struct kj_rows *rows, struct kj_lines *lines);
void kj_rows_free(struct kj_rows *rows);

/* The next row that is not empty. */
bool kj_rows_next(struct kj_rows *rows);

/* Cuts one line without quotes into `row`, in place. */
void kj_rows_split(struct kj_rows *rows, char *text, char separator);

static inline const char *kj_cell(const struct kj_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}

struct kj_row kj_row_copy(const struct kj_row *row);
void kj_row_free(struct kj_row *row);
