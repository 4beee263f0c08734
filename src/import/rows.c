#include "import/rows.h"

#include "import/numbers.h"
#include "import/words.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

void kj_rows_init(struct kj_rows *rows, struct kj_lines *lines)
{
    *rows = (struct kj_rows){.lines = lines,
                             .row.cells = KJ_NEW(char *, KJ_MOST_COLUMNS),
                             .unquoted = kj_allocate(KJ_LONGEST_LINE, 1)};
    csv_init(&rows->parser, 0);
}

void kj_rows_free(struct kj_rows *rows)
{
    csv_free(&rows->parser);
    free(rows->row.cells);
    free(rows->unquoted);
}

static void add_cell(struct kj_rows *rows, char *text)
{
    if (rows->row.count < KJ_MOST_COLUMNS)
        rows->row.cells[rows->row.count++] = text;
    else
        rows->overflowed |= *text != '\0';
}

/* The W of "55 W", or the (W) of "Power (W)". */
static bool belongs_to(const char *previous, const char *word)
{
    if (*word == '(' || (*word == '[' && !kj_is_digit(*previous)))
        return true;
    return !kj_is_digit(*word) && kj_is_digit(*previous) && kj_find_unit(word);
}

static void split_at_blanks(struct kj_rows *rows, char *text)
{
    char *position = NULL;
    for (char *word = strtok_r(text, " \t", &position); word;
         word = strtok_r(NULL, " \t", &position)) {
        char *previous = rows->row.count ? rows->row.cells[rows->row.count - 1] : NULL;
        if (previous && !rows->overflowed && belongs_to(previous, word) &&
            strnlen(previous, KJ_NAME_SIZE) < KJ_NAME_SIZE)
            previous[strlen(previous)] = ' ';
        else
            add_cell(rows, word);
    }
}

void kj_rows_split(struct kj_rows *rows, char *text, char separator)
{
    rows->row.count = 0;
    if (separator == ' ') {
        split_at_blanks(rows, text);
        return;
    }
    for (char *end; (end = strchr(text, separator)); text = end + 1) {
        *end = '\0';
        add_cell(rows, kj_trim(text));
    }
    add_cell(rows, kj_trim(text));
}

static void take_quoted_cell(void *text, size_t length, void *context)
{
    struct kj_rows *rows = context;
    if (rows->unquoted_length + length >= KJ_LONGEST_LINE) {
        rows->overflowed = true;
        return;
    }
    char *cell = rows->unquoted + rows->unquoted_length;
    if (length)
        memcpy(cell, text, length);
    cell[length] = '\0';
    rows->unquoted_length += length + 1;
    if (rows->separator != ' ' || length)
        add_cell(rows, kj_trim(cell));
}

static void end_quoted_row(__attribute__((unused)) int terminator, void *context)
{
    ((struct kj_rows *)context)->ended = true;
}

/* A quoted cell may go on over a few lines. */
static bool split_quoted(struct kj_rows *rows)
{
    enum { MOST_LINES = 20 };
    struct kj_lines *lines = rows->lines;
    rows->row.count = rows->unquoted_length = 0;
    rows->ended = false;
    csv_set_delim(&rows->parser, (unsigned char)rows->separator);
    do {
        size_t length = strlen(lines->text);
        lines->text[length] = '\n';
        csv_parse(&rows->parser, lines->text, length + 1, take_quoted_cell, end_quoted_row, rows);
    } while (!rows->ended && lines->number < rows->row.line + MOST_LINES && kj_lines_next(lines));
    if (rows->ended)
        return true;
    csv_fini(&rows->parser, NULL, NULL, NULL);
    rows->row.count = 0;
    /* A preview may be trying the wrong separator, and a logger may have been stopped mid-row. */
    return lines->previewing || lines->number == rows->row.line ||
           KJ_REFUSE(lines, rows->row.line, "a quotation mark is never closed; close or remove it");
}

static bool is_cut(struct kj_rows *rows, bool ends_in_quote)
{
    const struct kj_row *row = &rows->row;
    const char *last_cell = kj_cell(row, row->count - 1);
    if (rows->lines->unfinished)
        return kj_lacks_cells(&rows->endings, row->count) ||
               (!ends_in_quote && kj_lacks_digits(&rows->endings, row->count, last_cell));
    if (row->count > 1)
        kj_remember_ending(&rows->endings, row->count, last_cell);
    return false;
}

bool kj_rows_next(struct kj_rows *rows)
{
    struct kj_row *row = &rows->row;
    if (!rows->lines->number)
        rows->endings.count = 0;
    while (kj_lines_next(rows->lines)) {
        row->line = rows->lines->number;
        rows->overflowed = false;
        const char *quote = strrchr(rows->lines->text, '"');
        bool ends_in_quote = quote && !quote[1];
        if (!quote)
            kj_rows_split(rows, rows->lines->text, rows->separator);
        else if (!split_quoted(rows))
            return false;
        if (rows->overflowed && !rows->lines->previewing)
            return KJ_REFUSE(rows->lines, row->line,
                             "the row is past the limit of %d columns or 1 MiB", KJ_MOST_COLUMNS);
        row->cut = is_cut(rows, ends_in_quote);
        while (row->count && !*row->cells[row->count - 1])
            row->count--;
        if (row->count)
            return true;
    }
    return false;
}

struct kj_row kj_row_copy(const struct kj_row *row)
{
    struct kj_row copy = {KJ_NEW(char *, row->count), row->count, row->line, row->cut};
    for (size_t i = 0; i < row->count; i++)
        copy.cells[i] = kj_copy_text(row->cells[i]);
    return copy;
}

void kj_row_free(struct kj_row *row)
{
    for (size_t i = 0; i < row->count; i++)
        free(row->cells[i]);
    free(row->cells);
}
