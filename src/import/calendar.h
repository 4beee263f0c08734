/* Dates and times of day, in the many ways that they are spelled. */
#pragma once

#include <stdbool.h>

enum kj_date_order { KJ_ORDER_UNKNOWN, KJ_DAY_FIRST, KJ_MONTH_FIRST, KJ_YEAR_FIRST };

struct kj_calendar_time {
    bool has_date, has_time, has_zone;
    bool two_fields;          /* such as 10:30, which may as well be minutes and seconds */
    int date[3];              /* as written */
    enum kj_date_order order; /* where the spelling settles it */
    int second;               /* of the day */
    double fraction;
    int cycle_s; /* without a date the time starts again after a day, or an hour for 30:47.6 */
    int zone_s;  /* ahead of UTC */
};

/* Adds what the text holds to a zeroed time, so a date and a time may come from two cells. */
bool kj_parse_calendar(const char *text, struct kj_calendar_time *time);

/* Reads a time of two fields as minutes and seconds. */
void kj_take_as_minutes(struct kj_calendar_time *time);

/* Days since 1970; false if there is no such date in that order. */
bool kj_day_number(const int date[3], enum kj_date_order order, int *day);
