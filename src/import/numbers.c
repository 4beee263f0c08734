#include "import/numbers.h"

#include "os/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct digits {
    double value; /* exact up to 15 digits */
    uint64_t exact;
    int count;
};

enum { EXACT_DIGITS = 15, WHOLE_DIGITS = 19, MOST_DIGITS = 60 };

static const char *read_digits(const char *text, struct digits *digits)
{
    for (; kj_is_digit(*text); text++, digits->count++) {
        if (digits->count < WHOLE_DIGITS)
            digits->exact = 10 * digits->exact + (uint64_t)(*text - '0');
        else
            digits->value = 10 * (digits->count == WHOLE_DIGITS ? digits->exact : digits->value);
    }
    if (digits->count <= WHOLE_DIGITS)
        digits->value = (double)digits->exact;
    return text;
}

static double times_ten_to(double value, int power)
{
    static const double tens[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    double factor = abs(power) < (int)KJ_COUNT(tens) ? tens[abs(power)] : pow(10, abs(power));
    return power < 0 ? value / factor : value * factor;
}

static bool is_group(const char *text)
{
    return kj_is_digit(text[0]) && kj_is_digit(text[1]) && kj_is_digit(text[2]) &&
           !kj_is_digit(text[3]);
}

/* The length of the thousands separator that starts the text, or 0. */
static size_t thousands_separator(const char *text, char decimal, struct kj_number *number)
{
    if (*text == '.' || *text == ',') {
        if (!is_group(text + 1))
            return 0;
        if ((text[4] == '.' || text[4] == ',') && kj_is_digit(text[5])) {
            number->decimal = *text == '.' ? ',' : '.';
            return 1;
        }
        if (number->decimal)
            return number->decimal != *text;
        number->ambiguous = !decimal;
        return decimal && decimal != *text;
    }
    static const char *const spaces[] = {"'", "\xC2\xA0", "\xE2\x80\xAF"};
    for (size_t i = 0; *text && i < KJ_COUNT(spaces); i++) {
        size_t length = strlen(spaces[i]);
        if (strncmp(text, spaces[i], length) == 0 && is_group(text + length))
            return length;
    }
    return 0;
}

static const char *read_exponent(const char *text, int *exponent)
{
    if (*text != 'e' && *text != 'E')
        return text;
    const char *first = text + 1 + (text[1] == '-' || text[1] == '+');
    struct digits digits = {0};
    const char *end = read_digits(first, &digits);
    if (digits.count == 0 || digits.count > 3)
        return text;
    *exponent = text[1] == '-' ? -(int)digits.exact : (int)digits.exact;
    return end;
}

static void assemble(const struct digits *whole, const struct digits *fraction, int exponent,
                     struct kj_number *number)
{
    number->fraction = times_ten_to(fraction->value, -fraction->count);
    if (whole->count + fraction->count <= EXACT_DIGITS) /* one rounding, as strtod has */
        number->value = times_ten_to(times_ten_to(whole->value, fraction->count) + fraction->value,
                                     exponent - fraction->count);
    else
        number->value = times_ten_to(whole->value + number->fraction, exponent);
    if (!(number->value < 9e18)) {
        number->fraction = number->value;
    } else if (exponent || whole->count > WHOLE_DIGITS) {
        number->whole = (int64_t)number->value;
        number->fraction = number->value - (double)number->whole;
    } else {
        number->whole = (int64_t)whole->exact;
    }
}

bool kj_parse_number(const char *text, char decimal, struct kj_number *number)
{
    *number = (struct kj_number){0};
    bool typeset_minus = *text == '\xE2' && strncmp(text, "\xE2\x88\x92", 3) == 0;
    bool negative = *text == '-' || typeset_minus;
    text += typeset_minus ? 3 : *text == '-' || *text == '+';

    struct digits whole = {0}, fraction = {0};
    text = read_digits(text, &whole);
    if (whole.count <= 3 && whole.exact > 0)
        for (size_t length; (length = thousands_separator(text, decimal, number));)
            text = read_digits(text + length, &whole);
    if ((*text == '.' || *text == ',') && kj_is_digit(text[1])) {
        if (!number->ambiguous)
            number->decimal = *text;
        number->ambiguous &= *text == ',';
        text = read_digits(text + 1, &fraction);
    } else if (*text == '.') {
        text++;
    }
    if (whole.count + fraction.count == 0 || whole.count + fraction.count > MOST_DIGITS)
        return false;
    int exponent = 0;
    text = read_exponent(text, &exponent);
    assemble(&whole, &fraction, exponent, number);
    if (negative) {
        number->value = -number->value;
        number->whole = -number->whole;
        number->fraction = -number->fraction;
    }
    while (*text == ' ')
        text++;
    number->suffix = *text == '#' && text[-1] == ' ' ? "" : text; /* a comment */
    return fabs(number->value) < 1e30;
}

bool kj_is_placeholder(const char *text)
{
    bool has_digits = strpbrk(text, "0123456789") || strstr(text, "\xEF\xBC"); /* full-width ones */
    return *text == '#' || *text == '[' || !has_digits;
}
