#include <fnmatch.h>

#include <stdbool.h>
#include <string.h>

/* What follows the pattern's first element if that matches the character, or else NULL. */
static const char *after_match(const char *pattern, char character)
{
    bool negated = *pattern == '[' && (pattern[1] == '!' || pattern[1] == '^');
    const char *set = pattern + 1 + negated;
    const char *end = *pattern == '[' && *set ? strchr(set + 1, ']') : NULL;
    if (end) {
        bool found = false;
        while (set < end) {
            bool is_range = set[1] == '-' && set + 2 < end;
            found |= character >= *set && character <= set[is_range ? 2 : 0];
            set += is_range ? 3 : 1;
        }
        return found != negated ? end + 1 : NULL;
    }
    if (*pattern == '?')
        return pattern + 1;
    pattern += *pattern == '\\' && pattern[1];
    return *pattern == character ? pattern + 1 : NULL;
}

int fnmatch(const char *pattern, const char *text, __attribute__((unused)) int flags)
{
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if ((pattern = after_match(pattern, *text))) {
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return 1;
        }
    }
    return pattern[strspn(pattern, "*")] != '\0';
}
