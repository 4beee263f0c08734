#include "import/ending.h"

#include "import/numbers.h"
#include "os/memory.h"

#include <math.h>
#include <string.h>

/* So many rows show a habit of their writer, where fewer may be chance. */
enum { HABIT_ROWS = 8 };
static const char DIGITS[] = "0123456789";

void kj_remember_ending(struct kj_endings *endings, size_t cell_count, const char *last_cell)
{
    struct kj_ending *ending = &endings->rows[endings->count++ % KJ_COUNT(endings->rows)];
    size_t length = strnlen(last_cell, sizeof ending->text - 1);
    ending->cell_count = cell_count;
    memcpy(ending->text, last_cell, length);
    ending->text[length] = '\0';
}

static size_t oldest(const struct kj_endings *endings)
{
    return endings->count > KJ_COUNT(endings->rows) ? endings->count - KJ_COUNT(endings->rows) : 0;
}

static const struct kj_ending *ending_at(const struct kj_endings *endings, size_t index)
{
    return &endings->rows[index % KJ_COUNT(endings->rows)];
}

bool kj_is_start_of(const char *text, const char *other)
{
    size_t length = strlen(text);
    return strncmp(text, other, length) == 0 && other[length];
}

bool kj_lacks_cells(const struct kj_endings *endings, size_t cell_count)
{
    size_t longer = 0;
    for (size_t i = oldest(endings); i < endings->count; i++) {
        if (ending_at(endings, i)->cell_count == cell_count && longer)
            return false; /* before the first longer row, it is a title */
        longer += ending_at(endings, i)->cell_count > cell_count;
    }
    return longer > 1 && ending_at(endings, endings->count - 1)->cell_count > cell_count;
}

struct spelling {
    char form[sizeof(struct kj_ending)]; /* each number as 0: "0 W" for "12.5 W" */
    size_t numbers, digits, decimals;    /* the last two are of the last number */
    bool padded;                         /* its decimals end in a zero */
    double value;
};

/* False unless the text starts with a number. */
static bool spell(const char *text, struct spelling *spelling)
{
    struct kj_number number;
    if (!kj_parse_number(text, 0, &number))
        return false;
    *spelling = (struct spelling){.value = fabs(number.value)};
    text += *text == '-';
    for (size_t length = 0; *text && length + 1 < sizeof spelling->form; length++) {
        if (!kj_is_digit(*text)) {
            spelling->form[length] = *text++;
            continue;
        }
        spelling->form[length] = '0';
        spelling->numbers++;
        text += spelling->digits = strspn(text, DIGITS);
        spelling->decimals = *text == '.' || *text == ',' ? strspn(text + 1, DIGITS) : 0;
        text += spelling->decimals + (spelling->decimals > 0);
        spelling->padded = spelling->decimals && text[-1] == '0';
    }
    return true;
}

/* The cells above that have the same form. */
struct column {
    size_t count, fewest_digits, fewest_decimals;
    bool padded, falls;
    bool form_goes_on; /* in another cell */
    double low, high, latest;
};

static struct column survey(const struct kj_endings *endings, size_t cell_count, const char *form)
{
    struct column column = {
        .fewest_digits = SIZE_MAX, .fewest_decimals = SIZE_MAX, .low = INFINITY};
    for (size_t i = oldest(endings); i < endings->count; i++) {
        const struct kj_ending *ending = ending_at(endings, i);
        struct spelling above;
        if (ending->cell_count != cell_count || !spell(ending->text, &above))
            continue;
        column.form_goes_on |= kj_is_start_of(form, above.form);
        if (strcmp(form, above.form) != 0)
            continue;
        column.count++;
        if (above.digits < column.fewest_digits)
            column.fewest_digits = above.digits;
        if (above.decimals < column.fewest_decimals)
            column.fewest_decimals = above.decimals;
        column.padded |= above.padded;
        column.falls |= above.value < column.latest;
        column.low = fmin(column.low, above.value);
        column.high = fmax(column.high, above.value);
        column.latest = above.value;
    }
    return column;
}

/* Whether the number is too small for its column, which it would suit with more digits. */
static bool is_too_small(const struct spelling *last, const struct column *column)
{
    bool rises = !column->falls && column->high > column->low; /* as stamps and counters do */
    double low = rises ? column->latest : column->low, high = 1.5 * column->high;
    if (rises)
        high += (column->high - column->low) / (double)(column->count - 1);
    if (last->value >= low)
        return false;
    if (last->value + pow(10, -(double)last->decimals) > low)
        return last->value < low - (column->high - column->low) ||
               (column->count >= HABIT_ROWS && (rises || last->value == 0));
    double scale = 10;
    while ((last->value + 1) * scale <= low)
        scale *= 10;
    return !last->decimals && last->value > 0 && last->value * scale <= high;
}

bool kj_lacks_digits(const struct kj_endings *endings, size_t cell_count, const char *last_cell)
{
    struct spelling last;
    if (!spell(last_cell, &last))
        return false;
    struct column column = survey(endings, cell_count, last.form);
    char final = last_cell[strlen(last_cell) - 1];
    if (!column.count)
        return column.form_goes_on || strchr(".,eE+-", final);
    if (!kj_is_digit(final))
        return false;
    /* A writer that drops final zeros is seldom two short. */
    if (last.decimals < column.fewest_decimals &&
        (column.padded ||
         (column.count >= HABIT_ROWS && last.decimals + 2 <= column.fewest_decimals)))
        return true;
    /* Seconds and exponents have a fixed width. */
    return last.numbers > 1 ? last.digits < column.fewest_digits : is_too_small(&last, &column);
}

void kj_note_cut_line(const struct kj_lines *lines, struct kj_recording *recording)
{
    kj_recording_add_note(recording,
                          kj_format("%s, line %zu: the file breaks off inside this row, which was "
                                    "left out; if the row is whole, add a line end after it.",
                                    lines->path, lines->number));
}
