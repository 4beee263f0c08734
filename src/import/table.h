/* A table as people save it: finds the separator, the header below any title, and the decimal
 * mark from the head of the file, then gives the rows below the header. */
#pragma once

#include "import/numbers.h"
#include "import/rows.h"
#include "import/words.h"

#define KJ_NO_COLUMN SIZE_MAX

struct kj_table {
    struct kj_lines *lines;
    struct kj_rows rows;

    char **names;  /* "column 3" where the file gives none */
    char *decimal; /* per column: '.', ',' or 0 for unknown */
    size_t width;
    const struct kj_row *header; /* NULL if there is none */

    struct kj_row *head; /* the first rows of the file */
    size_t head_count;
    struct kj_row *sample; /* those of them that hold data; they share its cells */
    size_t sample_count;
    const struct kj_row *typical; /* one of the sample that is no mark or total */
};

/* Close it even if this fails. */
bool kj_table_open(struct kj_table *table, struct kj_lines *lines);
void kj_table_close(struct kj_table *table);

/* The next row below the header, or NULL. Comments and footers come too. */
struct kj_row *kj_table_next(struct kj_table *table);

/* Whether the file ends without a line end in this cell, or before it. */
bool kj_table_may_end_in(const struct kj_table *table, const struct kj_row *row, size_t column);

/* Refuses a row whose cells beyond the header's names may have moved the others. */
bool kj_table_check_width(struct kj_table *table, const struct kj_row *row);

/* False if the cell is no number; the table has then failed if it could be two numbers. */
bool kj_table_number(struct kj_table *table, const struct kj_row *row, size_t column,
                     struct kj_number *number);

/* The unit that the column's sampled values carry, or NULL. */
const struct kj_unit *kj_table_value_unit(const struct kj_table *table, size_t column);

/* Refuses the file with `cause` and the names of its columns. */
void kj_table_refuse(struct kj_table *table, const char *cause, const char *fix);

/* The column that the user means by a name, a part of just one name, or a number from 1. */
size_t kj_find_column(char *const *names, size_t count, const char *wanted);

/* A number, with or without a unit, a date or a time. */
bool kj_is_value(const char *cell);

#define KJ_TIME_WORDS                                                                              \
    "time|timestamp|timestamps|datetime|date|elapsed|epoch|uptime|ts|t|stamp|millis|micros|zeit|"  \
    "datum"
