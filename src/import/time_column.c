#include "import/time_column.h"

#include "os/memory.h"

#include <math.h>
#include <string.h>

static bool is_mostly_calendar(const struct kj_table *table, size_t column, bool with_time)
{
    /* A count with a unit is no date, though its digits may spell one. */
    if (!strpbrk(kj_cell(table->typical, column), ":-/T_") &&
        kj_unit_of_name(table->names[column]) &&
        strspn(kj_cell(table->typical, column), "0123456789") >= 8)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < table->sample_count; i++) {
        struct kj_calendar_time time = {0};
        const char *cell = kj_cell(&table->sample[i], column);
        count += kj_parse_calendar(cell, &time) && time.has_time == with_time &&
                 ((with_time && strchr(cell, ':')) ||
                  kj_day_number(time.date, time.order ? time.order : KJ_DAY_FIRST, &(int){0}) ||
                  kj_day_number(time.date, KJ_MONTH_FIRST, &(int){0}));
    }
    return 2 * count >= table->sample_count;
}

bool kj_holds_time_of_day(const struct kj_table *table, size_t column)
{
    return is_mostly_calendar(table, column, true);
}

static void find_date_column(struct kj_time_column *time, const struct kj_table *table)
{
    struct kj_calendar_time own = {0};
    kj_parse_calendar(kj_cell(table->typical, time->column), &own);
    for (size_t i = 0; i < table->width && !own.has_date; i++) {
        if (is_mostly_calendar(table, i, false)) {
            time->date_column = i;
            return;
        }
    }
}

static const struct kj_unit *stated_unit(const struct kj_table *table, size_t column)
{
    const struct kj_unit *unit = kj_table_value_unit(table, column);
    unit = unit ? unit : kj_unit_of_name(table->names[column]);
    return unit && unit->quantity == KJ_TIME ? unit : NULL;
}

bool kj_lacks_time_unit(const struct kj_table *table, size_t column)
{
    return !stated_unit(table, column) && !kj_holds_time_of_day(table, column);
}

static bool parse_stamp(const struct kj_time_column *time, const struct kj_row *row,
                        struct kj_calendar_time *calendar)
{
    *calendar = (struct kj_calendar_time){0};
    return (time->date_column == KJ_NO_COLUMN ||
            kj_parse_calendar(kj_cell(row, time->date_column), calendar)) &&
           kj_parse_calendar(kj_cell(row, time->column), calendar);
}

/* Whether the column holds 100000 for ten o'clock, beside a date. */
static bool completes_date(struct kj_time_column *time, const struct kj_table *table)
{
    find_date_column(time, table);
    struct kj_calendar_time calendar;
    for (size_t i = 0; i < table->sample_count && time->date_column != KJ_NO_COLUMN; i++)
        if (!parse_stamp(time, &table->sample[i], &calendar) || !calendar.has_time)
            time->date_column = KJ_NO_COLUMN;
    return time->date_column != KJ_NO_COLUMN;
}

/* Without a date, 10:30 is a time of day or a stopwatch's, which differ sixtyfold. */
static bool settle_two_fields(struct kj_time_column *time, struct kj_table *table,
                              const struct kj_unit *given)
{
    const struct kj_row *row = table->sample;
    struct kj_calendar_time calendar;
    if (!parse_stamp(time, row, &calendar) || !calendar.two_fields || calendar.has_date)
        return true;
    struct kj_words name = kj_split_words(table->names[time->column]);
    time->minutes_first =
        given ? given->scale <= 1 : kj_has_words(&name, "mm ss|m ss|m s|min s|min sec");
    return given || time->minutes_first || kj_has_words(&name, "hh mm|h mm|h m|h min") ||
           KJ_REFUSE(table->lines, row->line,
                     "\"%.40s\" may be minutes and seconds, or hours and minutes; give --time-unit "
                     "s for the first, or min for the second",
                     kj_cell(row, time->column));
}

/* Without a stated unit, only seconds since 1970 and steps that suit nothing but seconds pass. */
static bool infer_unit(struct kj_time_column *time, struct kj_table *table,
                       struct kj_recording *recording)
{
    double least = INFINITY, most = -INFINITY;
    const struct kj_row *shown = table->sample;
    size_t changes = 0;
    for (size_t i = 0; i < table->sample_count; i++) {
        struct kj_number number;
        if (!kj_parse_number(kj_cell(&table->sample[i], time->column), table->decimal[time->column],
                             &number))
            continue;
        changes += i && (number.value > most || number.value < least);
        shown = number.value > most ? &table->sample[i] : shown;
        least = fmin(least, number.value);
        most = fmax(most, number.value);
    }
    if ((time->unit_s = kj_epoch_unit(most)) > 0)
        return true;
    double step = changes ? (most - least) / (double)changes : 0;
    bool spreadsheet_days = least > 36526 && most < 60000 && step < 1e-3;
    const char *name = table->names[time->column];
    if (step >= 10 || spreadsheet_days)
        return KJ_REFUSE(table->lines, shown->line,
                         "nothing states the unit of \"%.40s\" in \"%.60s\"; give --time-unit s, "
                         "ms, us, ns, min, h or d",
                         kj_cell(shown, time->column), name);
    time->unit_s = 1;
    kj_recording_add_note(recording, kj_format("%s: \"%s\" states no unit and was read as seconds; "
                                               "if that is wrong, give --time-unit.",
                                               table->lines->path, name));
    return true;
}

bool kj_time_column_init(struct kj_time_column *time, struct kj_table *table, size_t column,
                         const char *unit, bool overrides, struct kj_recording *recording)
{
    *time = (struct kj_time_column){column, KJ_NO_COLUMN, 0, false};
    const struct kj_unit *given = unit ? kj_find_unit(unit) : NULL;
    if (unit && (!given || given->quantity != KJ_TIME))
        return KJ_REFUSE(table->lines, 0,
                         "--time-unit is s, ms, us, ns, min, h or d, not \"%.40s\"", unit);
    if (kj_holds_time_of_day(table, column) || is_mostly_calendar(table, column, false)) {
        find_date_column(time, table);
        return settle_two_fields(time, table, given);
    }
    const struct kj_unit *stated = stated_unit(table, column);
    if (given && (overrides || !stated))
        stated = given;
    if (!stated)
        return completes_date(time, table) || infer_unit(time, table, recording);
    time->unit_s = stated->scale;
    /* A heading that says seconds above nanoseconds since 1970 is wrong. */
    struct kj_number number;
    if (stated != given && stated->scale == 1 &&
        kj_parse_number(kj_cell(table->typical, column), '.', &number) &&
        kj_epoch_unit(number.value) > 0)
        time->unit_s = kj_epoch_unit(number.value);
    return true;
}

bool kj_read_time(const struct kj_time_column *time, struct kj_table *table,
                  const struct kj_row *row, struct kj_stamps *stamps, double *time_s)
{
    const char *cell = kj_cell(row, time->column), *date = kj_cell(row, time->date_column);
    if (time->unit_s > 0) {
        struct kj_number number;
        if (kj_table_number(table, row, time->column, &number)) {
            const struct kj_unit *unit = *number.suffix ? kj_find_unit(number.suffix) : NULL;
            if (!*number.suffix || (unit && unit->quantity == KJ_TIME)) {
                *time_s = kj_stamp_from_number(stamps, &number, unit ? unit->scale : time->unit_s);
                return true;
            }
        }
    } else {
        struct kj_calendar_time calendar;
        if (parse_stamp(time, row, &calendar)) {
            if (time->minutes_first)
                kj_take_as_minutes(&calendar);
            return kj_stamp_from_calendar(stamps, &calendar, *date ? date : cell, time_s);
        }
    }
    if (kj_is_digit(*cell) && row->count >= table->width)
        kj_lines_refuse(
            table->lines, row->line,
            "\"%.40s%s%.40s\" in \"%.60s\" is not a time; correct it or remove the row%s", date,
            *date ? " " : "", cell, table->names[time->column],
            stamps->in_sequence ? ", or pick another column with --time-column" : "");
    return false;
}
