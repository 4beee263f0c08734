#include "import/calendar.h"

#include "import/numbers.h"
#include "import/words.h"

#include <string.h>

#define NO_BREAK_SPACES "\xC2\xA0\xE2\x80\xAF"

struct scan {
    const char *at;
    int fields[3], field_count;
    int month_field; /* from 1, if the month was a name */
    int days;
    bool year_first, compact;
    char marks[3]; /* what follows each field */
};

static int read_digits(const char **text, int *digits, int most)
{
    int value = 0;
    for (*digits = 0; kj_is_digit(**text) && *digits < most; ++*text, ++*digits)
        value = 10 * value + (**text - '0');
    return value;
}

static int read_integer(const char **text, int *digits)
{
    return read_digits(text, digits, 9);
}

static bool continues_with(const char *text, char mark)
{
    return *text == mark && kj_is_digit(text[1]);
}

void kj_take_as_minutes(struct kj_calendar_time *time)
{
    if (time->two_fields) {
        time->second /= 60;
        time->cycle_s = 3600;
        time->two_fields = false;
    }
}

/* Reads on through any fraction of a second. */
static bool set_time(struct scan *scan, int hour, int minute, int second,
                     struct kj_calendar_time *time)
{
    if (time->has_time || hour > 99999 || minute > 59 || second > 60)
        return false;
    time->has_time = true;
    time->second = 3600 * hour + 60 * minute + second;
    time->cycle_s = 86400;
    if (*scan->at && strchr(".,:", *scan->at) && kj_is_digit(scan->at[1])) {
        static const double tens[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
        scan->at++;
        int digits, fraction = read_integer(&scan->at, &digits);
        time->fraction = fraction / tens[digits];
        while (kj_is_digit(*scan->at))
            scan->at++;
        kj_take_as_minutes(time);
    }
    return true;
}

/* The hour is read, and the text is at the mark after it. */
static bool read_time(struct scan *scan, int hour, struct kj_calendar_time *time)
{
    char mark = *scan->at++;
    int digits, minute = read_integer(&scan->at, &digits), second = 0;
    time->two_fields = !continues_with(scan->at, mark);
    if (!time->two_fields) {
        scan->at++;
        second = read_integer(&scan->at, &digits);
    }
    return set_time(scan, hour, minute, second, time);
}

static bool read_zone(struct scan *scan, struct kj_calendar_time *time)
{
    int sign = *scan->at++ == '-' ? -1 : 1;
    int digits, hours = read_integer(&scan->at, &digits), minutes = 0;
    if (digits > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if (continues_with(scan->at, ':')) {
        scan->at++;
        minutes = read_integer(&scan->at, &digits);
    }
    if (hours > 14 || minutes > 59)
        return false;
    time->has_zone = true;
    time->zone_s = sign * (3600 * hours + 60 * minutes);
    return true;
}

static bool add_field(struct scan *scan, int value)
{
    if (scan->field_count == 3)
        return false;
    scan->marks[scan->field_count] = *scan->at;
    scan->fields[scan->field_count++] = value;
    return true;
}

static bool read_number(struct scan *scan, struct kj_calendar_time *time)
{
    const char *start = scan->at;
    int digits, value = read_integer(&scan->at, &digits);
    if (digits == 9 && strspn(start, "0123456789") == 14) { /* 20240305100000 */
        scan->at = start;
        value = read_digits(&scan->at, &digits, 8);
    }
    bool dated = scan->field_count == 3;
    if (digits == 6 && (dated || time->has_date))
        return value < 240000 &&
               set_time(scan, value / 10000, value / 100 % 100, value % 100, time);
    if (digits == 4 && scan->field_count == 2 && *scan->at == ':') { /* 05/Mar/2024:10:00:00 */
        scan->at++;
        return add_field(scan, value);
    }
    if (continues_with(scan->at, ':') ||
        (dated && (continues_with(scan->at, '-') || continues_with(scan->at, '.'))))
        return read_time(scan, value, time);
    if (scan->field_count == 0) {
        scan->year_first = digits >= 4;
        scan->compact = digits == 8;
        if (scan->compact)
            return add_field(scan, value / 10000) && add_field(scan, value / 100 % 100) &&
                   add_field(scan, value % 100);
    }
    return digits <= 4 && add_field(scan, value);
}

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool read_word(struct scan *scan, struct kj_calendar_time *time)
{
    static const char *const months[] = {"jan|january", "feb|february", "mar|march",
                                         "apr|april",   "may",          "jun|june",
                                         "jul|july",    "aug|august",   "sep|sept|september",
                                         "oct|october", "nov|november", "dec|december"};
    char word[12] = "";
    for (size_t length = 0;
         is_letter(*scan->at) || (length == 1 && *scan->at == '.' && is_letter(scan->at[1]));
         scan->at++)
        if (length + 1 < sizeof word && *scan->at != '.') /* a.m. */
            word[length++] = (char)(*scan->at | 0x20);
    if (kj_is_one_of(word, "t|at|st|nd|rd|th"))
        return scan->field_count > 0;
    if (kj_is_one_of(word, "day|days") && scan->field_count == 1) { /* of an elapsed time */
        scan->days = scan->fields[--scan->field_count];
        return scan->days < 10000;
    }
    if (kj_is_one_of(word, "z|utc|gmt"))
        return time->has_zone = true;
    if (kj_is_one_of(word, "am|pm")) {
        time->second = time->second % 43200 + (*word == 'p' ? 43200 : 0);
        time->two_fields = false;
        return time->has_time;
    }
    for (int month = 0; month < 12; month++) {
        if (kj_is_one_of(word, months[month])) {
            scan->month_field = scan->field_count + 1;
            return add_field(scan, month + 1);
        }
    }
    /* A zone's name, such as CEST, may mean several zones and so counts as local time. */
    size_t length = strlen(word);
    return kj_is_one_of(word, "mon|tue|wed|thu|fri|sat|sun|monday|tuesday|wednesday|thursday|"
                              "friday|saturday|sunday") ||
           (time->has_time && length <= 4 && word[length - 1] == 't');
}

static bool settle_date(const struct scan *scan, struct kj_calendar_time *time)
{
    if (scan->field_count == 2 && scan->month_field) /* syslog leaves out the year */
        return time->has_time && !time->two_fields;
    if (scan->field_count != 3 || time->has_date)
        return false;
    /* Any three numbers are not a date. */
    if (!scan->month_field && !scan->compact &&
        (scan->marks[0] != scan->marks[1] || !strchr("-/._", scan->marks[0])))
        return false;
    time->has_date = true;
    memcpy(time->date, scan->fields, sizeof time->date);
    if (scan->year_first)
        time->order = KJ_YEAR_FIRST;
    else if (scan->month_field)
        time->order = scan->month_field == 1 ? KJ_MONTH_FIRST : KJ_DAY_FIRST;
    else if (scan->marks[0] == '.' && scan->fields[1] <= 12)
        time->order = KJ_DAY_FIRST;
    return true;
}

bool kj_parse_calendar(const char *text, struct kj_calendar_time *time)
{
    struct scan scan = {.at = text};
    /* JavaScript ends with the zone's name in brackets. */
    while (*scan.at && !(*scan.at == '(' && time->has_zone)) {
        char c = *scan.at;
        bool read;
        if (kj_is_digit(c))
            read = read_number(&scan, time);
        else if (is_letter(c))
            read = read_word(&scan, time);
        else if ((c == '+' || c == '-') && time->has_time && scan.field_count % 3 == 0)
            read = read_zone(&scan, time);
        else
            read = strchr(" -/.,_[]" NO_BREAK_SPACES, *scan.at++) != NULL;
        if (!read)
            return false;
    }
    time->second += 86400 * scan.days;
    return scan.field_count ? settle_date(&scan, time) : time->has_time;
}

bool kj_day_number(const int date[3], enum kj_date_order order, int *day)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int year = date[order == KJ_YEAR_FIRST ? 0 : 2];
    int month = date[order == KJ_MONTH_FIRST ? 0 : 1];
    int of_month = date[order == KJ_YEAR_FIRST ? 2 : order == KJ_MONTH_FIRST];
    if (year < 100)
        year += year < 70 ? 2000 : 1900;
    bool leap = year % 4 == 0; /* true of every year accepted */
    if (year < 1969 || year > 2099 || month < 1 || month > 12 || of_month < 1 ||
        of_month > days_before[month] - days_before[month - 1] + (leap && month == 2))
        return false;
    *day = 365 * (year - 1970) + (year - 1969) / 4 + days_before[month - 1] + (leap && month > 2) +
           of_month - 1;
    return true;
}
