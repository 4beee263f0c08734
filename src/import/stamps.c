#include "import/stamps.h"

#include "import/import.h"
#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { HOUR_S = 3600, DAY_S = 86400 };

bool kj_stamps_init(struct kj_stamps *stamps, struct kj_lines *lines,
                    struct kj_recording *recording, const char *order)
{
    static const char *const names[] = {
        [KJ_DAY_FIRST] = "dmy", [KJ_MONTH_FIRST] = "mdy", [KJ_YEAR_FIRST] = "ymd"};
    *stamps = (struct kj_stamps){.lines = lines, .recording = recording};
    for (int i = KJ_DAY_FIRST; order && i <= KJ_YEAR_FIRST; i++)
        if (strcasecmp(order, names[i]) == 0)
            stamps->order = i;
    return !order || stamps->order ||
           KJ_REFUSE(lines, 0, "--date-order is dmy, mdy or ymd, not \"%.40s\"", order);
}

double kj_epoch_unit(double number)
{
    static const double units_s[] = {1, 1e-3, 1e-6, 1e-9};
    for (size_t i = 0; i < KJ_COUNT(units_s); i++)
        if (number * units_s[i] > 1e9 && number * units_s[i] < 3e9) /* 2001 to 2065 */
            return units_s[i];
    return 0;
}

double kj_stamp_from_number(struct kj_stamps *stamps, const struct kj_number *number, double unit_s)
{
    bool first = stamps->kind == KJ_STAMPS_NONE;
    if (first)
        stamps->kind =
            kj_epoch_unit(number->value) == unit_s ? KJ_STAMPS_EPOCH : KJ_STAMPS_RELATIVE;
    if (stamps->kind != KJ_STAMPS_EPOCH || unit_s > 1)
        return number->value * unit_s;
    int64_t per_second = (int64_t)(1 / unit_s + 0.5), seconds = number->whole / per_second;
    if (first)
        stamps->origin_s = seconds;
    double time_s = (double)(seconds - stamps->origin_s) +
                    ((double)(number->whole % per_second) + number->fraction) * unit_s;
    if (first)
        stamps->first_s = time_s;
    return time_s;
}

static bool days_apart(const int from[3], const int to[3], enum kj_date_order order, int *days)
{
    int first, second;
    if (!kj_day_number(from, order, &first) || !kj_day_number(to, order, &second))
        return false;
    *days = second - first;
    return true;
}

/* Until the date changes, the order of day and month makes no difference between rows. Then only
 * one of the two orders is possible, or only one makes the new date the next day. */
static bool settle_order(struct kj_stamps *stamps, const struct kj_calendar_time *time,
                         const char *text)
{
    int by_day = 0, by_month = 0;
    bool day_first = days_apart(stamps->first.date, time->date, KJ_DAY_FIRST, &by_day);
    bool month_first = days_apart(stamps->first.date, time->date, KJ_MONTH_FIRST, &by_month);
    if (day_first && month_first) {
        if (by_day == 0)
            return true;
        day_first = abs(by_day) == 1;
        month_first = abs(by_month) == 1;
        if (day_first == month_first || !time->has_time)
            return KJ_REFUSE(stamps->lines, stamps->lines->number,
                             "in \"%.40s\" the day or the month may come first; give --date-order "
                             "dmy, mdy or ymd",
                             text);
    }
    stamps->order = day_first ? KJ_DAY_FIRST : KJ_MONTH_FIRST;
    return true;
}

static enum kj_date_order order_of(const struct kj_stamps *stamps,
                                   const struct kj_calendar_time *time)
{
    if (time->order == KJ_YEAR_FIRST || !stamps->order)
        return time->order ? time->order : KJ_MONTH_FIRST;
    return stamps->order;
}

static bool change_date(struct kj_stamps *stamps, const struct kj_calendar_time *time,
                        const char *text)
{
    if (!stamps->order && !time->order && !settle_order(stamps, time, text))
        return false;
    int before, day;
    if (!kj_day_number(stamps->latest.date, order_of(stamps, &stamps->latest), &before) ||
        !kj_day_number(time->date, order_of(stamps, time), &day))
        return KJ_REFUSE(stamps->lines, stamps->lines->number,
                         "\"%.40s\" is no date; correct it, or give --date-order dmy, mdy or ymd",
                         text);
    stamps->day_start_s += (double)(day - before) * DAY_S;
    return true;
}

/* Local time jumps by an hour early on a Sunday, while the rows keep their pace. */
static double summer_time_jump(const struct kj_stamps *stamps, const struct kj_calendar_time *time,
                               double step_s)
{
    int day;
    if (fabs(step_s) < HOUR_S / 2.0 || !stamps->in_sequence || time->has_zone ||
        !(stamps->step_s > 0 && stamps->step_s <= 900) || time->second > 5 * HOUR_S ||
        !kj_day_number(time->date, order_of(stamps, time), &day) || day % 7 != 3)
        return 0;
    double jump_s = copysign(HOUR_S, step_s);
    return fabs(step_s - jump_s - stamps->step_s) <= stamps->step_s + 1 ? jump_s : 0;
}

bool kj_stamp_from_calendar(struct kj_stamps *stamps, const struct kj_calendar_time *time,
                            const char *text, double *time_s)
{
    bool first = stamps->kind == KJ_STAMPS_NONE;
    if (first) {
        stamps->kind = KJ_STAMPS_CALENDAR;
        stamps->first = stamps->latest = *time;
        stamps->first_s = stamps->latest_s = time->second + time->fraction;
        stamps->first_line = stamps->lines->number;
        KJ_SET_TEXT(stamps->first_text, text);
    }
    if (time->has_date != stamps->first.has_date)
        return KJ_REFUSE(stamps->lines, stamps->lines->number,
                         "\"%.40s\" is not written like the first time stamp, \"%s\"", text,
                         stamps->first_text);
    if (time->has_date &&
        (first || memcmp(time->date, stamps->latest.date, sizeof time->date) != 0) &&
        !change_date(stamps, time, text))
        return false;
    double of_day_s = time->second - (time->zone_s - stamps->first.zone_s) + time->fraction;
    double step_s = stamps->day_start_s + of_day_s - stamps->latest_s;
    double jump_s = summer_time_jump(stamps, time, step_s);
    if (jump_s != 0)
        kj_recording_add_note(
            stamps->recording,
            kj_format("%s, line %zu: the clock moves by an hour for summer time, which was undone.",
                      stamps->lines->path, stamps->lines->number));
    else if (time->has_time && (!time->has_date || time->cycle_s == HOUR_S) &&
             step_s < -time->cycle_s / 2.0)
        jump_s = -time->cycle_s;
    stamps->day_start_s -= jump_s;
    *time_s = stamps->day_start_s + of_day_s;
    if (step_s != jump_s)
        stamps->step_s = step_s - jump_s;
    stamps->latest = *time;
    stamps->latest_s = *time_s;
    return true;
}

/* When the first stamp's day began, since 1970. Without a zone, it is this machine's. */
static double midnight(const struct kj_stamps *stamps, int day)
{
    if (stamps->first.has_zone)
        return (double)day * DAY_S - stamps->first.zone_s;
    struct tm local = {.tm_year = 70,
                       .tm_mday = day + 1,
                       .tm_hour = stamps->first.second / HOUR_S,
                       .tm_isdst = -1};
    int hour = local.tm_hour;
    return (double)mktime(&local) - (double)hour * HOUR_S;
}

static double dated_origin(const struct kj_stamps *stamps)
{
    int day = 0, other;
    kj_day_number(stamps->first.date, order_of(stamps, &stamps->first), &day);
    if (stamps->order || stamps->first.order ||
        !kj_day_number(stamps->first.date, KJ_DAY_FIRST, &other) || other == day)
        return midnight(stamps, day);
    double today = stamps->recording->wall_s / DAY_S;
    if (fabs(other - today) < 3)
        return midnight(stamps, other);
    if (!(fabs(day - today) < 3) && !stamps->usually_month_first)
        kj_recording_add_note(
            stamps->recording,
            kj_format("%s, line %zu: \"%s\" was read with the month first, which changes no "
                      "energy; if the day comes first, give --date-order dmy.",
                      stamps->lines->path, stamps->first_line, stamps->first_text));
    return midnight(stamps, day);
}

/* Since 1970, or NAN if the stamps do not say. */
static double origin(const struct kj_stamps *stamps)
{
    double wall_s = stamps->recording->wall_s;
    if (stamps->kind != KJ_STAMPS_CALENDAR)
        return stamps->kind == KJ_STAMPS_EPOCH ? (double)stamps->origin_s : NAN;
    if (stamps->first.cycle_s == HOUR_S)
        return NAN;
    if (stamps->first.has_date)
        return dated_origin(stamps);
    if (isnan(wall_s) || stamps->first_s < 1) /* 0:00:00 starts a stopwatch */
        return NAN;
    int day = (int)(wall_s / DAY_S);
    return midnight(stamps,
                    day + (int)lround((wall_s - midnight(stamps, day) - stamps->first_s) / DAY_S));
}

bool kj_stamps_are_absolute(const struct kj_stamps *stamps)
{
    return !isnan(origin(stamps));
}

static char *clock_key(const char *path)
{
    return kj_format("clock:%s", path);
}

double kj_stamps_place(struct kj_stamps *stamps)
{
    struct kj_recording *recording = stamps->recording;
    double origin_s = origin(stamps);
    if (isnan(origin_s))
        return 0;
    if (!kj_import_is_on_wall_clock(recording, stamps->lines->path))
        *KJ_APPEND(recording->facts, recording->fact_count) =
            (struct kj_fact){clock_key(stamps->lines->path), kj_copy_text("wall")};
    if (isnan(recording->wall_s))
        recording->wall_s = origin_s + stamps->first_s;
    return origin_s - recording->wall_s;
}

bool kj_import_is_on_wall_clock(const struct kj_recording *recording, const char *path)
{
    char *key = clock_key(path);
    bool stated = kj_recording_fact(recording, key) != NULL;
    free(key);
    return stated;
}
