#include "import/header.h"

#include "import/calendar.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

static size_t count_values(const struct kj_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++)
        count += kj_is_value(row->cells[i]);
    return count;
}

static bool is_units_row(const struct kj_row *row)
{
    size_t units = 0, filled = 0;
    for (size_t i = 0; i < row->count; i++) {
        filled += *row->cells[i] != '\0';
        units += kj_find_unit(row->cells[i]) != NULL;
    }
    return 2 * units >= filled && !count_values(row);
}

/* Whether data comes next, but for comments and a row of units. */
static bool is_above_data(const struct kj_table *table, const struct kj_row *row)
{
    for (const struct kj_row *next = row + 1; next < table->head + table->head_count; next++) {
        if (*next->cells[0] == '#' || (next == row + 1 && is_units_row(next)))
            continue;
        if (count_values(next))
            return true;
        if (next->count > 1)
            return false;
    }
    return false;
}

static bool names_a_time(const struct kj_row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        struct kj_words words = kj_split_words(row->cells[i]);
        if (kj_has_words(&words, KJ_TIME_WORDS "|start|begin"))
            return true;
    }
    return false;
}

const struct kj_row *kj_find_header(const struct kj_table *table)
{
    const struct kj_row *best = NULL;
    int best_score = 0;
    for (const struct kj_row *row = table->head; row < table->head + table->head_count; row++) {
        size_t values = count_values(row);
        /* Details above a table begin with their name; this is data. */
        if (values > 1 && (kj_is_value(row->cells[0]) || best_score > 2) && *row->cells[0] != '#')
            break;
        if (values || row->count < 2 || !is_above_data(table, row))
            continue;
        /* In a comment, prose may come above the header. */
        bool comment = *row->cells[0] == '#';
        int score = 1 + 2 * names_a_time(row) + !comment;
        if (score > best_score || (score == best_score && !is_units_row(row))) {
            best = row;
            best_score = score;
        }
    }
    return best;
}

static void add_name(struct kj_table *table, char *name)
{
    if (!*name) {
        free(name);
        name = kj_format("column %zu", table->width + 1);
    }
    *KJ_APPEND(table->names, table->width) = name;
}

static bool is_label(const struct kj_table *table, size_t column)
{
    const char *text = kj_cell(table->typical, column);
    return *text && !kj_is_value(text) && strcmp(text, kj_cell(table->sample, column)) == 0;
}

/* PTDaemon writes "Time,...,Watts,9.5,...,Ch1,Watts,3.1". */
static void name_from_labels(struct kj_table *table, const struct kj_row *typical)
{
    bool labelled = kj_is_one_of(kj_split_words(typical->cells[0]).text, KJ_TIME_WORDS);
    const char *channel = "";
    for (size_t i = 0; i < typical->count; i++) {
        struct kj_words words = kj_split_words(typical->cells[i]);
        if (strncmp(words.text, "ch", 2) == 0 && kj_is_digit(words.text[2]))
            channel = typical->cells[i];
        if (labelled && i && is_label(table, i - 1) && !is_label(table, i))
            add_name(table,
                     kj_format("%s%s%s", channel, *channel ? " " : "", typical->cells[i - 1]));
        else
            add_name(table, kj_copy_text(""));
    }
}

/* Where blanks separate the data, tabs may still separate names that hold spaces. */
static const struct kj_row *split_header_again(struct kj_table *table, size_t width)
{
    struct kj_lines *lines = table->lines;
    kj_lines_rewind(lines, true);
    while (lines->number < table->header->line)
        if (!kj_lines_next(lines))
            return table->header;
    for (char *gap = lines->text; (gap = strstr(gap, "  ")); gap += strspn(gap, " \t"))
        *gap = '\t';
    kj_rows_split(&table->rows, kj_trim(lines->text), '\t');
    return table->rows.row.count == width ? &table->rows.row : table->header;
}

/* Blanks also cut "2024-03-05 10:00:00" in two, under one name. */
static bool is_cut_stamp(const struct kj_row *row, size_t column)
{
    struct kj_calendar_time time = {0};
    return kj_parse_calendar(kj_cell(row, column), &time) && !time.has_time &&
           kj_parse_calendar(kj_cell(row, column + 1), &time) && time.has_time;
}

/* Intel PCM puts "Proc Energy (Joules)" above SKT0 and SKT1; other tools put units below. */
static char *full_name(const char *above, const char *name, const char *unit)
{
    if (!kj_unit_of_name(name) && kj_find_unit(unit))
        return kj_format(strpbrk(unit, "[(") ? "%s %s" : "%s [%s]", name,
                         unit + strspn(unit, "# "));
    if (strncmp(kj_split_words(name).text, "skt", 3) == 0)
        return kj_format("%s %s", above, name);
    return kj_copy_text(name);
}

void kj_name_columns(struct kj_table *table)
{
    static const struct kj_row nothing;
    const struct kj_row *typical = table->typical, *header = table->header;
    /* A title with a comma in it, above a log without a header. */
    if (!header || (header->count < typical->count && !names_a_time(header))) {
        table->header = NULL;
        name_from_labels(table, typical);
        return;
    }
    const struct kj_row *groups = header > table->head ? header - 1 : &nothing;
    const struct kj_row *units = is_units_row(header + 1) ? header + 1 : &nothing;
    bool blanks = table->rows.separator == ' ';
    if (blanks && header->count > typical->count)
        header = split_header_again(table, typical->count);
    size_t first = strcmp(header->cells[0], "#") == 0 && blanks;
    const char *above = "";
    for (size_t i = first; i < header->count; i++) {
        above = *kj_cell(groups, i) ? kj_cell(groups, i) : above;
        if (blanks && header->count - first < typical->count && is_cut_stamp(typical, table->width))
            add_name(table, kj_copy_text("date"));
        const char *name = header->cells[i];
        add_name(table, full_name(above, name + (i ? 0 : strspn(name, "# ")), kj_cell(units, i)));
    }
}
