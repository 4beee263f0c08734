/* macOS: blocks of "Name: value" under "*** Sampled system activity (DATE) (104.51ms elapsed)".
 * Every value is a mean over its block. */
#include "import/log.h"
#include "os/memory.h"

#include <math.h>
#include <string.h>

static const char BLOCK_START[] = "*** Sampled system activity (";

bool kj_is_powermetrics(struct kj_lines *lines)
{
    if (strstr(lines->text, "<plist"))
        return KJ_REFUSE(lines, lines->number,
                         "this is a property list; run powermetrics without --format plist");
    return strstr(lines->text, BLOCK_START) != NULL;
}

struct block {
    double time_s; /* of its end */
    bool open;
};

/* A reading at its end, which the pause hides, lets the next mean cover its own block alone. */
static void add_pause(struct kj_log *log, double from_s, double to_s)
{
    *KJ_APPEND(log->pauses, log->pause_count) = (struct kj_log_pause){from_s, to_s};
    for (uint32_t i = 0; i < log->track_count; i++) {
        const struct kj_track *track = &log->tracks[i];
        if (kj_measures_energy(&track->info))
            kj_log_add_reading(log, i, to_s, track->readings[track->count - 1].value);
    }
}

/* Dates are whole seconds, so time is the sum of the blocks' lengths unless the log was paused. */
static bool start_block(struct kj_log *log, char *date, struct block *block)
{
    char *end = strstr(date, ") (");
    struct kj_number elapsed;
    struct kj_calendar_time time = {0};
    if (end)
        *end = '\0';
    if (!end || !kj_parse_calendar(date, &time) || !kj_parse_number(end + 3, 0, &elapsed) ||
        !(elapsed.value > 0))
        return log->lines->unfinished || KJ_REFUSE(log->lines, log->lines->number,
                                                   "the date and length of the sample at \"%.40s\" "
                                                   "cannot be read; correct or remove it",
                                                   date);
    double date_s, length_s = elapsed.value / 1000;
    if (!kj_stamp_from_calendar(&log->stamps, &time, date, &date_s))
        return false;
    block->time_s += length_s;
    if (!log->row_count) {
        log->first_interval_s = length_s;
        block->time_s = date_s;
    } else if (fabs(date_s - block->time_s) > 3) {
        add_pause(log, block->time_s - length_s, date_s - length_s);
        block->time_s = date_s;
    }
    log->shift_s = fmin(1, fmax(log->shift_s, date_s - block->time_s));
    kj_log_start_row(log, 0, block->time_s);
    block->open = true;
    return true;
}

/* "396 MHz: .02% 528 MHz: 0%" gives the mean clock while awake, and the highest. */
static void read_residencies(const char *text, double *mean_hz, double *highest_hz)
{
    double weighted = 0, weight = 0;
    *highest_hz = NAN;
    for (const char *unit = text; (unit = strstr(unit, "MHz:")); unit++) {
        const char *digits = unit;
        while (digits > text && digits[-1] == ' ')
            digits--;
        while (digits > text && kj_is_digit(digits[-1]))
            digits--;
        struct kj_number clock, share;
        if (!kj_parse_number(digits, '.', &clock) ||
            !kj_parse_number(unit + 4 + strspn(unit + 4, " "), 0, &share))
            continue;
        weighted += clock.value * 1e6 * share.value;
        weight += share.value;
        *highest_hz = fmax(*highest_hz, clock.value * 1e6);
    }
    *mean_hz = weight > 0 ? weighted / weight : 0;
}

static const struct field {
    const char *start, *name;
    enum kj_quantity quantity;
    enum kj_scope scope;
} fields[] = {
    {"GPU active frequency", "GPU active frequency", KJ_CLOCK, KJ_SCOPE_GPU},
    {"GPU HW active frequency", "GPU active frequency", KJ_CLOCK, KJ_SCOPE_GPU},
    {"GPU 0 average active frequency", "GPU active frequency", KJ_CLOCK, KJ_SCOPE_GPU},
    {"GPU requested frequency", "GPU requested frequency", KJ_CLOCK_REQUESTED, KJ_SCOPE_GPU},
    {"GPU active residency", "GPU active residency", KJ_LOAD, KJ_SCOPE_GPU},
    {"GPU HW active residency", "GPU active residency", KJ_LOAD, KJ_SCOPE_GPU},
    {"GPU 0 GPU Busy", "GPU active residency", KJ_LOAD, KJ_SCOPE_GPU},
    {"GPU active residency", "GPU highest frequency", KJ_CLOCK_MAXIMUM, KJ_SCOPE_GPU},
    {"GPU HW active residency", "GPU highest frequency", KJ_CLOCK_MAXIMUM, KJ_SCOPE_GPU},
    {"GPU 0 P-state residency", "GPU highest frequency", KJ_CLOCK_MAXIMUM, KJ_SCOPE_GPU},
    {"Cores Active", "CPU active residency", KJ_LOAD, KJ_SCOPE_CPU},
    {"GPU die temperature", "GPU die temperature", KJ_TEMPERATURE, KJ_SCOPE_GPU},
    {"CPU die temperature", "CPU die temperature", KJ_TEMPERATURE, KJ_SCOPE_CPU},
    {"System Average frequency", "CPU frequency", KJ_CLOCK, KJ_SCOPE_CPU},
    {"P-Cluster HW active frequency", "CPU frequency", KJ_CLOCK, KJ_SCOPE_CPU},
    {"P0-Cluster HW active frequency", "CPU frequency", KJ_CLOCK, KJ_SCOPE_CPU},
};

static double read_state(enum kj_quantity quantity, const char *text)
{
    if (quantity == KJ_CLOCK_REQUESTED || quantity == KJ_CLOCK_MAXIMUM) {
        double mean_hz, highest_hz;
        read_residencies(text, &mean_hz, &highest_hz);
        return quantity == KJ_CLOCK_MAXIMUM ? highest_hz : mean_hz;
    }
    const char *bracket = strchr(text, '('); /* Intel: "166.67% (500.00Mhz)" */
    struct kj_number number;
    if (!kj_parse_number(quantity == KJ_CLOCK && bracket ? bracket + 1 : text, 0, &number))
        return NAN;
    return number.value * (quantity == KJ_CLOCK ? 1e6 : quantity == KJ_LOAD ? 0.01 : 1);
}

static bool read_field(struct kj_log *log, char *line, double time_s)
{
    char *colon = strchr(line, ':');
    if (!colon)
        return true;
    *colon = '\0';
    const char *text = kj_trim(colon + 1);
    struct kj_number number;
    const struct kj_unit *unit;
    if (strcasestr(line, "power") && kj_parse_number(text, 0, &number) &&
        (unit = kj_find_unit(number.suffix)) && unit->quantity == KJ_POWER)
        return kj_log_put(log, line, KJ_POWER, KJ_SCOPE_UNKNOWN,
                          (struct kj_reading){time_s, number.value * unit->scale});
    for (const struct field *field = fields; field < fields + KJ_COUNT(fields); field++)
        if (strncmp(line, field->start, strlen(field->start)) == 0 &&
            !kj_log_put(log, field->name, field->quantity, field->scope,
                        (struct kj_reading){time_s, read_state(field->quantity, text)}))
            return false;
    return true;
}

bool kj_read_powermetrics(struct kj_log *log)
{
    log->format = KJ_POWERMETRICS;
    kj_log_add_device(log);
    struct block block = {0};
    while (kj_lines_next(log->lines)) {
        char *line = kj_trim(log->lines->text), *start = strstr(line, BLOCK_START);
        /* Each whole value ends in a unit, and each list in a bracket. */
        if (log->lines->unfinished && *line &&
            (strchr(line, '(') ? !strchr(")W*", line[strlen(line) - 1])
                               : !strchr("Wz%C", line[strlen(line) - 1])))
            break;
        if (start ? !start_block(log, start + strlen(BLOCK_START), &block)
                  : block.open && !read_field(log, line, block.time_s))
            return false;
        if (strstr(line, "*** Summary system activity"))
            block.open = false;
    }
    return !log->lines->failed;
}
