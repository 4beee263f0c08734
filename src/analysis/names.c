#include "analysis/names.h"

#include "os/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

struct word {
    const char *text;
    int length;
};

struct word_count {
    size_t kernels, last_kernel;
    UT_hash_handle hh;
};

char *kj_demangle(const char *symbol)
{
    /* Without the prefix, a kernel called "f" would be read as the type float. */
    int status;
    char *name = strncmp(symbol, "_Z", 2) == 0 ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    return name ? name : kj_copy_text(symbol);
}

static bool is_word_byte(char byte)
{
    return byte == '_' || isalnum((unsigned char)byte) || (unsigned char)byte >= 0x80;
}

/* The next name that is not a namespace. */
static bool next_word(const char **at, struct word *word)
{
    static const char anonymous[] = "(anonymous namespace)";
    while (**at) {
        const char *start = *at;
        while (is_word_byte(**at))
            ++*at;
        *word = (struct word){start, (int)(*at - start)};
        if (!word->length)
            *at += strncmp(start, anonymous, strlen(anonymous)) == 0 ? strlen(anonymous) : 1;
        else if (!isdigit((unsigned char)*start) && **at != ':')
            return true;
    }
    return false;
}

/* Leaves `at` on the bracket after the function's name. */
static struct word function_name(const char **at)
{
    struct word word = {*at, 0};
    while (next_word(at, &word) && **at == ' ')
        continue;
    return word;
}

static const char *end_of_template(const char *at)
{
    for (int depth = 0; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (!depth)
            break;
    }
    return at;
}

static struct word_count *count_of(struct word_count **counts, struct word word)
{
    struct word_count *count;
    HASH_FIND(hh, *counts, word.text, (unsigned)word.length, count);
    if (!count) {
        count = KJ_NEW(struct word_count, 1);
        HASH_ADD_KEYPTR(hh, *counts, word.text, (unsigned)word.length, count);
    }
    return count;
}

static struct word rarest_word(const char *at, const char *end, int shortest,
                               struct word_count **counts)
{
    struct word word, best = {at, 0};
    for (size_t rarest = SIZE_MAX; next_word(&at, &word) && at <= end;) {
        size_t kernels = count_of(counts, word)->kernels;
        if (word.length >= shortest && kernels < rarest) {
            rarest = kernels;
            best = word;
        }
    }
    return best;
}

/* Short words are mostly types, which say little about what a kernel does; one is added only to
 * tell namesakes apart. */
static char *shorten(const char *name, bool has_namesake, struct word_count **counts)
{
    enum { TELLING_LENGTH = 9 };
    const char *at = name;
    struct word function = function_name(&at);
    if (*at != '<')
        return kj_format("%.*s", function.length, function.text);
    const char *end = end_of_template(at);
    struct word telling = rarest_word(at, end, TELLING_LENGTH, counts);
    struct word any = rarest_word(at, end, 1, counts);
    if (!telling.length)
        telling = any = (struct word){at + 1, (int)(end - at) - 1};
    if (!has_namesake || any.text == telling.text)
        any.length = 0;
    return kj_format("%.*s<%.*s%s%.*s>", function.length, function.text, telling.length,
                     telling.text, any.length ? ", " : "", any.length, any.text);
}

static struct word whole(const char *text)
{
    return (struct word){text, (int)strlen(text)};
}

void kj_shorten_names(struct kj_kernel_row *kernels, size_t count)
{
    struct word_count *counts = NULL, *namesakes = NULL;
    for (size_t i = 0; i < count; i++) {
        struct word word;
        for (const char *at = kernels[i].name; next_word(&at, &word);) {
            struct word_count *seen = count_of(&counts, word);
            seen->kernels += seen->last_kernel != i + 1;
            seen->last_kernel = i + 1;
        }
    }
    char **drafts = KJ_NEW(char *, count);
    for (size_t i = 0; i < count; i++) {
        drafts[i] = shorten(kernels[i].name, false, &counts);
        count_of(&namesakes, whole(drafts[i]))->kernels++;
    }
    for (size_t i = 0; i < count; i++) {
        bool has_namesake = count_of(&namesakes, whole(drafts[i]))->kernels > 1;
        kernels[i].short_name = strcmp(kernels[i].name, kernels[i].symbol) == 0
                                    ? kj_copy_text(kernels[i].name)
                                    : shorten(kernels[i].name, has_namesake, &counts);
    }
    KJ_FREE_TABLE(namesakes);
    KJ_FREE_TABLE(counts);
    for (size_t i = 0; i < count; i++)
        free(drafts[i]);
    free(drafts);
}
