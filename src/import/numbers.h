/* Numbers as logs and spreadsheets write them, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct kj_number {
    double value;
    /* The same in two parts, which keep every digit of nanoseconds since 1970. */
    int64_t whole;
    double fraction;
    const char *suffix; /* what follows it, such as a unit */
    char decimal;       /* the decimal mark that this number proves, or 0 */
    bool ambiguous;     /* such as 1,234 while the decimal mark is not known */
};

/* Reads the number that starts the text. `decimal` is '.', ',' or 0 for unknown; it matters only
 * where the other mark could stand between thousands. */
bool kj_parse_number(const char *text, char decimal, struct kj_number *number);

/* Such as N/A, [Not Supported], #DIV/0! or nothing at all. */
bool kj_is_placeholder(const char *text);

static inline bool kj_is_digit(char c)
{
    return c >= '0' && c <= '9';
}
