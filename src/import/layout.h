/* What the columns of a power table are for, as learned from its head. */
#pragma once

#include "import/meaning.h"
#include "import/time_column.h"

struct kj_value_column {
    size_t column;
    struct kj_meaning meaning;
    double scale;
    uint32_t section;     /* which GPU, where several stand side by side */
    size_t factor_column; /* of a current: its power factor, or KJ_NO_COLUMN */
    size_t track;         /* among a device's tracks; throttle flags share one */

    char suffix[8]; /* of its latest value, which saves looking the unit up again */
    const struct kj_unit *suffix_unit;

    size_t garbled, garbled_line;
    char garbled_text[44];
};

struct kj_layout {
    struct kj_log *log;
    struct kj_table *table;

    struct kj_time_column time; /* without a column, rows are --interval apart */
    /* Where `time` counts from the log's start: a column that says when that was. */
    struct kj_time_column anchor;

    /* Where rows of several devices alternate: the column that names them, else their number. */
    size_t key_column, devices_in_turn;
    size_t second_key_column; /* where it takes two, such as a host and a GPU */

    /* Where each row says what it measures: the column of values, and the one with their unit. */
    size_t labelled_column, label_column;
    const struct kj_unit *labelled_unit; /* of the first row that is used */

    struct kj_value_column *values;
    size_t value_count, track_count;
};

bool kj_choose_time(struct kj_layout *layout);
bool kj_choose_values(struct kj_layout *layout);
void kj_choose_devices(struct kj_layout *layout);

void kj_find_labelled_column(struct kj_layout *layout);

/* The unit of the row's labelled value, or NULL if that is no reading of power or energy. */
const struct kj_unit *kj_labelled_unit(const struct kj_layout *layout, const struct kj_row *row);

/* Marks the names that --column picks. False, with nothing marked, if one is not there. */
bool kj_pick_columns(char *const *names, size_t count, const char *option, bool *picked);

#define KJ_COLUMN_NOT_FOUND "--column matches none of the columns, or several"
