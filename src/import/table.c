#include "import/table.h"

#include "import/calendar.h"
#include "import/header.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool kj_is_value(const char *cell)
{
    struct kj_number number;
    if (kj_parse_number(cell, '.', &number) && (!*number.suffix || kj_find_unit(number.suffix)))
        return true;
    return kj_parse_calendar(cell, &(struct kj_calendar_time){0});
}

/* Several numbers in one cell show that the separator is another. */
static bool holds_several_numbers(const char *cell)
{
    struct kj_number number;
    return kj_parse_number(cell, '.', &number) && kj_is_digit(*number.suffix) &&
           !cell[strspn(cell, "0123456789.,+- ")];
}

static bool holds_data(const struct kj_row *row)
{
    bool any = false;
    for (size_t i = 0; i < row->count; i++) {
        if (holds_several_numbers(row->cells[i]))
            return false;
        any = any || kj_is_value(row->cells[i]);
    }
    return any && row->count > 1 && *row->cells[0] != '#';
}

/* The first that works for most rows: a comma also cuts 0,5;12,5 into numbers. */
static char choose_separator(struct kj_table *table)
{
    static const char separators[] = "\t;,| ";
    size_t data_rows[sizeof separators] = {0}, most = 0;
    for (size_t i = 0; separators[i]; i++) {
        kj_lines_rewind(table->lines, true);
        table->rows.separator = separators[i];
        while (kj_rows_next(&table->rows))
            data_rows[i] += holds_data(&table->rows.row);
        /* Blanks also cut titles and footers into words and numbers. */
        if (data_rows[i] > most && (separators[i] != ' ' || data_rows[i] > 8 * most))
            most = data_rows[i];
    }
    for (size_t i = 0; separators[i]; i++)
        if (2 * data_rows[i] > most)
            return separators[i];
    return ',';
}

/* A column's own numbers decide, else those of the other columns, else the separator. */
static void find_decimal_marks(struct kj_table *table)
{
    table->decimal = kj_allocate(table->width, 1);
    bool points = false, commas = false;
    for (size_t column = 0; column < table->width; column++) {
        for (size_t i = 0; i < table->sample_count && !table->decimal[column]; i++) {
            struct kj_number number;
            const char *cell = kj_cell(&table->sample[i], column);
            if (kj_parse_number(cell, 0, &number) &&
                (!*number.suffix || kj_find_unit(number.suffix)))
                table->decimal[column] = number.decimal;
        }
        points |= table->decimal[column] == '.';
        commas |= table->decimal[column] == ',';
    }
    for (size_t column = 0; column < table->width; column++)
        if (!table->decimal[column] && points != commas)
            table->decimal[column] = points ? '.' : ',';
}

/* Where semicolons separate cells, 1.050 may well be a thousand and fifty: sensors give whole
 * milliwatts, and a writer of three decimals would not also write 950. */
static bool check_points(struct kj_table *table, size_t column)
{
    const struct kj_row *pointed = NULL;
    bool whole = false, padded = false;
    for (const struct kj_row *row = table->sample; row < table->sample + table->sample_count;
         row++) {
        const char *cell = kj_cell(row, column), *point = strchr(cell, '.');
        if (!*cell || cell[strspn(cell, "0123456789.")])
            continue;
        whole |= !point && *cell != '0';
        padded |= point && cell[strlen(cell) - 1] == '0';
        pointed = point && !pointed ? row : pointed;
    }
    const struct kj_unit *unit = kj_unit_of_name(table->names[column]);
    return !pointed || !unit || !(unit->scale < 0.01 || (whole && padded)) ||
           KJ_REFUSE(table->lines, pointed->line,
                     "the point in \"%.40s\" may mark decimals or thousands; save the file without "
                     "marks for thousands, or with commas between cells",
                     kj_cell(pointed, column));
}

/* Such as the dashes under a header. */
static bool is_rule(const struct kj_row *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (row->cells[i][strspn(row->cells[i], "-=+:_ ")])
            return false;
    return true;
}

static bool are_alike(const struct kj_row *a, const struct kj_row *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (kj_is_value(a->cells[i]) != kj_is_value(kj_cell(b, i)))
            return false;
    return a->count == b->count;
}

static const struct kj_row *find_typical_row(const struct kj_table *table)
{
    for (size_t i = table->sample_count / 2; i > 0; i--)
        if (are_alike(&table->sample[i], &table->sample[i - 1]))
            return &table->sample[i];
    return &table->sample[(table->sample_count - 1) / 2];
}

bool kj_table_open(struct kj_table *table, struct kj_lines *lines)
{
    *table = (struct kj_table){.lines = lines};
    kj_rows_init(&table->rows, lines);
    table->rows.separator = choose_separator(table);
    kj_lines_rewind(lines, true);
    while (kj_rows_next(&table->rows))
        if (!is_rule(&table->rows.row) && !table->rows.row.cut)
            *KJ_APPEND(table->head, table->head_count) = kj_row_copy(&table->rows.row);
    if (lines->failed)
        return false;
    if (!table->head_count)
        return KJ_REFUSE(lines, 0, "the file is empty, or holds no table");

    table->header = kj_find_header(table);
    for (const struct kj_row *row = table->header ? table->header + 1 : table->head;
         row < table->head + table->head_count; row++)
        if (holds_data(row))
            *KJ_APPEND(table->sample, table->sample_count) = *row;
    if (!table->sample_count)
        return KJ_REFUSE(lines, 0,
                         "there are no rows with a time and a value in the first %d lines, which "
                         "begin with \"%.60s\"",
                         KJ_PREVIEW_LINES, table->head->cells[0]);
    table->typical = find_typical_row(table);
    kj_name_columns(table);
    find_decimal_marks(table);
    for (size_t i = 0; i < table->width && table->rows.separator == ';'; i++)
        if (!table->decimal[i] && !check_points(table, i))
            return false;
    kj_lines_rewind(lines, false);
    return true;
}

void kj_table_close(struct kj_table *table)
{
    for (size_t i = 0; i < table->head_count; i++)
        kj_row_free(&table->head[i]);
    kj_row_free(&(struct kj_row){.cells = table->names, .count = table->width});
    free(table->head);
    free(table->sample);
    free(table->decimal);
    kj_rows_free(&table->rows);
}

struct kj_row *kj_table_next(struct kj_table *table)
{
    while (kj_rows_next(&table->rows))
        if (!table->header || table->rows.row.line > table->header->line)
            return &table->rows.row;
    return NULL;
}

bool kj_table_may_end_in(const struct kj_table *table, const struct kj_row *row, size_t column)
{
    return table->lines->unfinished && column != KJ_NO_COLUMN && column + 1 >= row->count;
}

bool kj_table_check_width(struct kj_table *table, const struct kj_row *row)
{
    if (!table->header || row->count <= table->width)
        return true;
    /* A remark, or a summary beside the table, moves no cell. */
    size_t last = table->width - 1;
    const char *extra = row->cells[table->width];
    bool remark = table->typical->count <= table->width && !kj_is_value(extra) &&
                  kj_is_value(row->cells[last]) && kj_is_value(kj_cell(table->typical, last));
    return remark || (!*extra && kj_is_value(row->cells[last])) ||
           KJ_REFUSE(table->lines, row->line,
                     "the row has %zu cells but the header names %zu; name every column, and put "
                     "quotes around cells that hold the separator",
                     row->count, table->width);
}

bool kj_table_number(struct kj_table *table, const struct kj_row *row, size_t column,
                     struct kj_number *number)
{
    const char *cell = kj_cell(row, column);
    if (!kj_parse_number(cell, table->decimal[column], number))
        return false;
    /* Semicolons are what spreadsheets use where the comma is the decimal mark. */
    return !number->ambiguous || table->rows.separator == ';' ||
           KJ_REFUSE(table->lines, row->line,
                     "the comma in \"%.40s\" may mark decimals or thousands; save the file with "
                     "decimal points, or with semicolons between cells",
                     cell);
}

const struct kj_unit *kj_table_value_unit(const struct kj_table *table, size_t column)
{
    struct kj_number number;
    for (size_t i = 0; i < table->sample_count; i++)
        if (kj_parse_number(kj_cell(&table->sample[i], column), '.', &number))
            return kj_find_unit(number.suffix);
    return NULL;
}

void kj_table_refuse(struct kj_table *table, const char *cause, const char *fix)
{
    char *names = kj_list_names(table->names, table->width);
    kj_lines_refuse(table->lines, 0, "%s; the columns are %s. %s", cause, names, fix);
    free(names);
}

size_t kj_find_column(char *const *names, size_t count, const char *wanted)
{
    size_t partial = KJ_NO_COLUMN, partial_count = 0, length = strlen(wanted);
    for (size_t i = 0; i < count; i++) {
        if (strncasecmp(names[i], wanted, length) == 0) {
            const char *rest = names[i] + length;
            if (!*rest || (strchr(" [(", *rest) && kj_find_unit(rest)))
                return i;
        }
        if (strcasestr(names[i], wanted)) {
            partial = i;
            partial_count++;
        }
    }
    char *end;
    unsigned long number = strtoul(wanted, &end, 10);
    if (!*end)
        return number >= 1 && number <= count ? number - 1 : KJ_NO_COLUMN;
    return partial_count == 1 ? partial : KJ_NO_COLUMN;
}
