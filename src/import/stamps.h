/* The time stamps of one file. They are read as seconds since an origin of the file's own, which
 * keeps their precision, and only at the end is that origin placed on the recording's time. */
#pragma once

#include "import/calendar.h"
#include "import/lines.h"
#include "import/numbers.h"
#include "record/recording.h"

enum kj_stamp_kind { KJ_STAMPS_NONE, KJ_STAMPS_RELATIVE, KJ_STAMPS_EPOCH, KJ_STAMPS_CALENDAR };

struct kj_stamps {
    struct kj_lines *lines;
    struct kj_recording *recording; /* for its date, and for notes */
    enum kj_date_order order;
    bool usually_month_first; /* as the tool writes them, though a spreadsheet may have changed that
                               */
    bool in_sequence; /* they follow each other closely, so a jump of an hour is summer time */

    enum kj_stamp_kind kind;
    int64_t origin_s; /* since 1970, for KJ_STAMPS_EPOCH */
    double first_s;
    struct kj_calendar_time first, latest;
    char first_text[48];
    size_t first_line;
    double day_start_s, latest_s, step_s;
};

/* `order` is the text of --date-order, or NULL. */
bool kj_stamps_init(struct kj_stamps *stamps, struct kj_lines *lines,
                    struct kj_recording *recording, const char *order);

/* A count of units of `unit_s` seconds, since 1970 if it is about that large. */
double kj_stamp_from_number(struct kj_stamps *stamps, const struct kj_number *number,
                            double unit_s);

/* `text` is for messages. */
bool kj_stamp_from_calendar(struct kj_stamps *stamps, const struct kj_calendar_time *time,
                            const char *text, double *time_s);

/* The unit in which the number would be a recent time since 1970, or 0. */
double kj_epoch_unit(double number);

/* What to add to the times read to put them on the recording's time. Sets the recording's wall_s
 * if that is unknown, and states in a fact whether the file is on the wall clock. */
double kj_stamps_place(struct kj_stamps *stamps);

bool kj_stamps_are_absolute(const struct kj_stamps *stamps);
