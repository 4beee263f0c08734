#include "import/words.h"

#include "import/numbers.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

/* Letter case is ignored, as spreadsheets and people change it: nobody logs megawatts. */
static const struct kj_unit units[] = {
    {"w|watt|watts", KJ_POWER, 1},
    {"mw|mwatt|mwatts|milliwatt|milliwatts", KJ_POWER, 1e-3},
    {"uw|microwatt|microwatts", KJ_POWER, 1e-6},
    {"kw|kilowatt|kilowatts", KJ_POWER, 1e3},
    {"j|joule|joules|ws|w s", KJ_ENERGY, 1},
    {"mj|millijoule|millijoules", KJ_ENERGY, 1e-3},
    {"uj|microjoule|microjoules", KJ_ENERGY, 1e-6},
    {"nj", KJ_ENERGY, 1e-9},
    {"kj|kilojoule|kilojoules", KJ_ENERGY, 1e3},
    {"wh|w h|watt hours", KJ_ENERGY, 3600},
    {"mwh|mw h", KJ_ENERGY, 3.6},
    {"uwh", KJ_ENERGY, 3.6e-3},
    {"kwh|kw h|kilowatt hours", KJ_ENERGY, 3.6e6},
    {"v|volt|volts|vdc", KJ_VOLTAGE, 1},
    {"mv|millivolt|millivolts", KJ_VOLTAGE, 1e-3},
    {"uv|microvolt|microvolts", KJ_VOLTAGE, 1e-6},
    {"a|amp|amps|ampere|amperes", KJ_CURRENT, 1},
    {"ma|milliamp|milliamps", KJ_CURRENT, 1e-3},
    {"ua|microamp|microamps", KJ_CURRENT, 1e-6},
    {"na", KJ_CURRENT, 1e-9},
    {"c|degc|deg c|celsius", KJ_TEMPERATURE, 1},
    {"hz", KJ_CLOCK, 1},
    {"khz", KJ_CLOCK, 1e3},
    {"mhz", KJ_CLOCK, 1e6},
    {"ghz", KJ_CLOCK, 1e9},
    {"%|pct|percent", KJ_LOAD, 0.01},
    {"yes no", KJ_THROTTLE, 1},
    {"s|sec|secs|second|seconds", KJ_TIME, 1},
    {"ms|msec|millis|millisecond|milliseconds", KJ_TIME, 1e-3},
    {"us|usec|micros|microsecond|microseconds", KJ_TIME, 1e-6},
    {"ns|nsec|nanos|nanosecond|nanoseconds", KJ_TIME, 1e-9},
    {"min|mins|minute|minutes", KJ_TIME, 60},
    {"h|hour|hours", KJ_TIME, 3600},
    {"d|day|days", KJ_TIME, 86400},
    {"kb|mb|gb|kib|mib|gib|mb s|gb s|rpm|fps|f|va|var|dbm|mah|ah|ticks|cycles", KJ_FOREIGN_UNIT, 1},
};

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

/* Between "gpu" and "Power", or "GFX" and "Watt", but not inside mW or MHz. */
static bool starts_word(const char *name, size_t at)
{
    if (at < 2 || !is_upper(name[at]))
        return false;
    if (is_lower(name[at - 1]))
        return is_lower(name[at - 2]) || is_upper(name[at - 2]);
    return is_upper(name[at - 1]) && is_upper(name[at - 2]) && is_lower(name[at + 1]) &&
           is_lower(name[at + 2]);
}

/* The W of "m W", which alone would be a thousand times too much. */
static bool follows_prefix(const char *before, size_t length, const char *rest)
{
    const char *end = rest + 1 + (strncasecmp(rest, "wh", 2) == 0);
    return (length == 1 || before[length - 2] == ' ') && strchr("mku", before[length - 1]) &&
           strchr("wjvaWJVA", *rest) && !is_lower(*end) && !is_upper(*end);
}

struct kj_words kj_split_words(const char *name)
{
    struct kj_words words = {{0}};
    size_t length = 0;
    bool apart = false;
    for (size_t at = 0; name[at] && length + 3 < sizeof words.text; at++) {
        char c = name[at];
        if (c == '\xB5' || (c == '\xBC' && at && name[at - 1] == '\xCE'))
            c = 'u'; /* the micro sign, or mu */
        if (!is_lower(c) && !is_upper(c) && !kj_is_digit(c) && c != '%') {
            apart = true;
            continue;
        }
        if (length && (apart || c == '%' || starts_word(name, at)) &&
            !follows_prefix(words.text, length, name + at))
            words.text[length++] = ' ';
        words.text[length++] = is_upper(c) ? (char)(c - 'A' + 'a') : c;
        apart = false;
    }
    return words;
}

/* The next item of a list, past the one separator. */
static const char *after(const char *item, size_t length)
{
    return item + length + (item[length] != '\0');
}

bool kj_has_words(const struct kj_words *words, const char *phrases)
{
    for (size_t length; (length = strcspn(phrases, "|")); phrases = after(phrases, length)) {
        for (const char *word = words->text; *word; word = after(word, strcspn(word, " "))) {
            if (strncmp(word, phrases, length) != 0)
                continue;
            const char *end = word + length;
            while (kj_is_digit(*end) && !kj_is_digit(phrases[length - 1]))
                end++;
            if (*end == ' ' || !*end)
                return true;
        }
    }
    return false;
}

bool kj_is_one_of(const char *text, const char *phrases)
{
    for (size_t length; (length = strcspn(phrases, "|")); phrases = after(phrases, length))
        if (strncmp(text, phrases, length) == 0 && !text[length])
            return true;
    return false;
}

static const struct kj_unit *unit_spelled(const char *spelling)
{
    for (size_t i = 0; i < KJ_COUNT(units); i++)
        if (kj_is_one_of(spelling, units[i].spellings))
            return &units[i];
    return NULL;
}

struct kj_words kj_other_words(const struct kj_words *words, const char *dropped)
{
    struct kj_words rest = *words, kept = {{0}};
    size_t length = 0;
    char *position = NULL;
    for (char *word = strtok_r(rest.text, " ", &position); word;
         word = strtok_r(NULL, " ", &position)) {
        /* In "power a" and "power b" the letter is a name. */
        bool unit = unit_spelled(word) &&
                    (word[1] || strchr("wjv%", *word) || !kj_has_words(words, "power|energy"));
        if (!unit && !kj_is_one_of(word, dropped))
            length += snprintf(kept.text + length, sizeof kept.text - length, "%s%s",
                               length ? " " : "", word);
    }
    return kept;
}

const struct kj_unit *kj_find_unit(const char *text)
{
    return unit_spelled(kj_split_words(text).text);
}

static const struct kj_unit *unit_in_brackets(const char *name)
{
    const struct kj_unit *last = NULL;
    for (const char *open = name; (open = strpbrk(open, "([")) && open - name < 2 * KJ_NAME_SIZE;
         open++) {
        char inside[24];
        snprintf(inside, sizeof inside, "%.*s", (int)strcspn(open, ")]"), open);
        const struct kj_unit *unit = kj_find_unit(inside);
        last = unit ? unit : last;
    }
    return last;
}

const struct kj_unit *kj_unit_of_name(const char *name)
{
    const struct kj_unit *unit = unit_in_brackets(name);
    struct kj_words words = kj_split_words(name);
    if (!unit && kj_has_words(&words, "watt hours"))
        return unit_spelled("wh");
    /* From the end. A single letter is a unit only there, or before a mere number. */
    for (bool last = true; !unit && words.text[0];) {
        char *space = strrchr(words.text, ' ');
        const char *word = space ? space + 1 : words.text;
        if (last || (word[1] && !kj_is_one_of(word, "min|day|us")))
            unit = unit_spelled(word);
        last &= kj_is_digit(*word) || kj_is_one_of(word, "avg|mean");
        *(space ? space : words.text) = '\0';
    }
    return unit;
}

char *kj_list_names(char *const *names, size_t count)
{
    char list[600] = "";
    size_t length = 0, i = 0;
    for (; i < count && length < sizeof list - 100; i++)
        length +=
            snprintf(list + length, sizeof list - length, "%s\"%.60s\"", i ? ", " : "", names[i]);
    return i < count ? kj_format("%s and %zu more", list, count - i) : kj_copy_text(list);
}
