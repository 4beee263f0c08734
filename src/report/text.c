/* Relies on the UTF-8 character type that the command selects at its start. */
#include "report/text.h"

#include "os/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* The length of the character at `text`, or 0 if it is not one. */
static size_t decode(const char *text, wchar_t *character)
{
    size_t length = mbrtowc(character, text, strnlen(text, 4), &(mbstate_t){0});
    uint32_t code = length <= 4 ? (uint32_t)*character : UINT32_MAX;
    return code <= 0x10ffff ? length : 0;
}

static bool is_harmless(wchar_t character)
{
    bool turns_direction = (character >= 0x202a && character <= 0x202e) ||
                           (character >= 0x2066 && character <= 0x2069);
    return iswprint((wint_t)character) && !turns_direction;
}

static char *spell_out(const char *text, bool controls_too)
{
    char *spelled = KJ_NEW(char, 4 * strlen(text) + 1), *at = spelled;
    while (*text) {
        wchar_t character;
        size_t length = decode(text, &character);
        if (length && (!controls_too || is_harmless(character))) {
            memcpy(at, text, length);
            at += length;
            text += length;
        } else {
            at += snprintf(at, sizeof "\\xff", "\\x%02x", (unsigned char)*text++);
        }
    }
    return spelled;
}

char *kj_valid_text(const char *text)
{
    return spell_out(text, false);
}

char *kj_printable_text(const char *text)
{
    return spell_out(text, true);
}

/* Steps over one character of printable text, and gives its width. */
static int step(const char **text)
{
    wchar_t character;
    size_t length = decode(*text, &character);
    *text += length ? length : 1;
    return length && wcwidth(character) >= 0 ? wcwidth(character) : 1;
}

int kj_text_width(const char *text)
{
    int width = 0;
    while (*text)
        width += step(&text);
    return width;
}

char *kj_fitted_text(const char *text, int columns)
{
    char *whole = kj_printable_text(text);
    int total = kj_text_width(whole), left = total;
    if (left <= columns)
        return whole;
    const char *head_end = whole, *tail = whole;
    int head = 0;
    while (*tail && head + 1 + left > columns) {
        int width = step(&tail);
        left -= width;
        if (total - left <= (columns - 1) * 2 / 5) {
            head += width;
            head_end = tail;
        }
    }
    char *fitted = kj_format("%.*s…%s", (int)(head_end - whole), whole, tail);
    free(whole);
    return fitted;
}

char *kj_shell_word(const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=:,+@%";
    if (*text && !text[strspn(text, plain)])
        return kj_copy_text(text);
    char *word = KJ_NEW(char, 4 * strlen(text) + 3), *at = word;
    *at++ = '\'';
    for (; *text; text++) {
        if (*text == '\'') {
            *at++ = '\'';
            *at++ = '\\';
            *at++ = '\'';
        }
        *at++ = *text;
    }
    *at = '\'';
    return word;
}

void kj_print_cell(FILE *out, const char *text, int columns)
{
    char *fitted = kj_fitted_text(text, abs(columns));
    int padding = abs(columns) - kj_text_width(fitted);
    fprintf(out, "%*s%s%*s", columns > 0 ? padding : 0, "", fitted, columns < 0 ? padding : 0, "");
    free(fitted);
}

void kj_print_paragraph(FILE *out, const char *lead, const char *text)
{
    char *printable = kj_printable_text(text), *rest = printable;
    int indent = kj_text_width(lead), column = indent;
    fputs(lead, out);
    for (const char *word; (word = strsep(&rest, " "));) {
        int width = kj_text_width(word);
        if (column > indent && column + 1 + width > KJ_TABLE_WIDTH) {
            fprintf(out, "\n%*s", indent, "");
            column = indent;
        }
        fprintf(out, "%s%s", column > indent ? " " : "", word);
        column += width + (column > indent);
    }
    fputc('\n', out);
    free(printable);
}
