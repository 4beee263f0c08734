/* NVIDIA Jetson: "DATE TIME RAM 1/2MB ... GR3D_FREQ 9%@[612] gpu@44C VDD_IN 5191mW/5002mW". */
#include "import/ending.h"
#include "import/log.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static char *find_body(char *line)
{
    char *body = strstr(line, "RAM ");
    return body && kj_is_digit(body[4]) && strstr(body, "(lfb ") ? body : NULL;
}

bool kj_is_tegrastats(struct kj_lines *lines)
{
    return find_body(lines->text) != NULL;
}

/* What comes before the body: the tool's own date, or a stamp that a logger put there. */
static bool read_stamp(struct kj_log *log, char *prefix, double *time_s)
{
    if (log->options->interval_s > 0 && (!log->options->shared || !*prefix)) {
        *time_s = (double)log->row_count * log->options->interval_s;
        return true;
    }
    if (!*prefix)
        return KJ_REFUSE(log->lines, log->lines->number,
                         "this tegrastats writes no time; give the seconds between its lines with "
                         "--interval (1 unless it was run with another)");
    struct kj_number number;
    if (kj_parse_number(prefix + (*prefix == '['), '.', &number) &&
        kj_epoch_unit(number.value) > 0) {
        *time_s = kj_stamp_from_number(&log->stamps, &number, kj_epoch_unit(number.value));
        return true;
    }
    for (size_t length = strlen(prefix); length && strchr(" :|,;-", prefix[length - 1]);)
        prefix[--length] = '\0';
    struct kj_calendar_time time = {0};
    if (kj_parse_calendar(prefix, &time))
        return kj_stamp_from_calendar(&log->stamps, &time, prefix, time_s);
    return KJ_REFUSE(
        log->lines, log->lines->number,
        "\"%.60s\" is not a time; correct it, or give the seconds between lines with --interval",
        prefix);
}

/* "9%", "9%@612" or "@[612,612]". */
static bool read_gpu(struct kj_log *log, const char *word, double time_s)
{
    struct kj_number number;
    if (kj_parse_number(word, '.', &number) && *number.suffix == '%' &&
        !kj_log_put(log, "GR3D_FREQ load", KJ_LOAD, KJ_SCOPE_GPU,
                    (struct kj_reading){time_s, number.value / 100}))
        return false;
    const char *clock = strchr(word, '@');
    if (!clock || !kj_parse_number(clock + 1 + (clock[1] == '['), ',', &number))
        return true;
    return kj_log_put(log, "GR3D_FREQ", KJ_CLOCK, KJ_SCOPE_GPU,
                      (struct kj_reading){time_s, (double)number.whole * 1e6});
}

static bool read_word(struct kj_log *log, const char *before, const char *word, double time_s)
{
    struct kj_number number;
    bool gpu = strncasecmp(word, "gpu@", 4) == 0;
    if ((gpu || strncasecmp(word, "cpu@", 4) == 0) && kj_parse_number(word + 4, '.', &number))
        return kj_log_put(log, gpu ? "gpu temperature" : "cpu temperature", KJ_TEMPERATURE,
                          gpu ? KJ_SCOPE_GPU : KJ_SCOPE_CPU,
                          (struct kj_reading){time_s, number.value > -200
                                                          ? number.value
                                                          : NAN}); /* -256 when off */
    if (strcmp(before, "GR3D_FREQ") == 0 || strcmp(before, "GR3D") == 0)
        return read_gpu(log, word, time_s);
    /* The present milliwatts, then their mean so far. Memory is written alike, but ends in B. */
    if (*before < 'A' || *before > 'Z' || !strchr(word, '/') ||
        !kj_parse_number(word, '.', &number) ||
        (*number.suffix != '/' && strncmp(number.suffix, "mW/", 3) != 0) || strchr(word, 'B'))
        return true;
    return kj_log_put(log, before, KJ_POWER, KJ_SCOPE_UNKNOWN,
                      (struct kj_reading){time_s, number.value / 1000});
}

static size_t count_words(const char *text)
{
    size_t count = 0;
    for (; *(text += strspn(text, " \t")); text += strcspn(text, " \t"))
        count++;
    return count;
}

/* Every line has the same words, and the last is a rail, whose reading comes before a slash. */
static bool is_cut(const char *body, size_t words_above)
{
    size_t words = count_words(body);
    const char *last = strrchr(body, ' ');
    return words < words_above ||
           (words == words_above && kj_is_digit(last[1]) && !strpbrk(last, "/%C"));
}

bool kj_read_tegrastats(struct kj_log *log)
{
    log->format = KJ_TEGRASTATS;
    log->stamps.usually_month_first = true;
    kj_log_add_device(log);
    size_t words_above = 0;
    while (kj_lines_next(log->lines)) {
        char *line = log->lines->text, *body = find_body(line), *position = NULL;
        double time_s;
        if (!body)
            continue;
        if (log->lines->unfinished && is_cut(body, words_above)) {
            kj_note_cut_line(log->lines, log->recording);
            break;
        }
        words_above = count_words(body);
        *body = '\0';
        if (!read_stamp(log, kj_trim(line), &time_s))
            return false;
        kj_log_start_row(log, 0, time_s);
        const char *before = "RAM";
        for (char *word = strtok_r(body + 4, " \t", &position); word;
             before = word, word = strtok_r(NULL, " \t", &position))
            if (!read_word(log, before, word, time_s))
                return false;
    }
    return !log->lines->failed;
}
