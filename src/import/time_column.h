/* A table's column of times, with the column of dates beside it where there is one. */
#pragma once

#include "import/stamps.h"
#include "import/table.h"

struct kj_time_column {
    size_t column, date_column; /* KJ_NO_COLUMN for none */
    double unit_s;              /* of numbers; 0 for dates and times of day */
    bool minutes_first;         /* 10:30 is ten and a half minutes */
};

/* Learns how the column is written. `unit` is the text of --time-unit or NULL; it comes before
 * the file's own unit only if it `overrides`. */
bool kj_time_column_init(struct kj_time_column *time, struct kj_table *table, size_t column,
                         const char *unit, bool overrides, struct kj_recording *recording);

/* Whether neither the column's name nor its values say what they count. */
bool kj_lacks_time_unit(const struct kj_table *table, size_t column);

/* Whether most sampled rows hold a time of day in that column. */
bool kj_holds_time_of_day(const struct kj_table *table, size_t column);

/* False if the row has no time there; the table has then failed unless the cell is mere text. */
bool kj_read_time(const struct kj_time_column *time, struct kj_table *table,
                  const struct kj_row *row, struct kj_stamps *stamps, double *time_s);
