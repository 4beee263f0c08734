#include "replay/opencl/effects.h"

#include <ctype.h>
#include <string.h>

struct token {
    const char *text;
    size_t length; /* 0 at the end */
};

static const char *skip_literal(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at != 0);
}

/* The word or sign after this one, leaving out comments and literals. */
static struct token next(struct token token)
{
    const char *at = token.text + token.length;
    for (;;) {
        if (isspace((unsigned char)*at)) {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (*at == '"' || *at == '\'') {
            at = skip_literal(at);
        } else {
            break;
        }
    }
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return (struct token){at, length ? length : *at != 0};
}

#define EACH_TOKEN(token, source)                                                                  \
    for (struct token token = next((struct token){source, 0}); (token).length;                     \
         (token) = next(token))

static bool same(struct token a, struct token b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static bool is(struct token token, const char *word)
{
    return same(token, (struct token){word, strlen(word)});
}

static size_t occurrences(const char *source, struct token word)
{
    size_t count = 0;
    EACH_TOKEN(token, source)
    count += same(token, word);
    return count;
}

/* A use does not count if it lies in the body of another kernel that nothing calls. Macros can hide
 * the structure, so it does count near a definition, or unless this kernel is plainly defined. */
bool kj_cl_source_uses(const char *source, const char *kernel, const char *function)
{
    if (!strstr(source, function))
        return false;
    bool plain = false;
    EACH_TOKEN(token, source)
    plain |= is(token, "void") && is(next(token), kernel);
    bool in_kernel = false, harmless = false;
    struct token previous = {source, 0}, name = previous;
    int depth = 0;
    EACH_TOKEN(token, source)
    {
        if (depth == 0 && (is(token, "kernel") || is(token, "__kernel")))
            in_kernel = true;
        if (depth == 0 && is(previous, "void") && is(next(token), "("))
            name = token;
        if (is(token, "{") && depth++ == 0)
            harmless = plain && in_kernel && name.length && !is(name, kernel);
        if (is(token, "define") || (is(token, "}") && --depth == 0) || is(token, kernel)) {
            in_kernel = harmless = false;
            name.length = 0;
        }
        if (is(token, function) && !(harmless && occurrences(source, name) == 1))
            return true;
        previous = token;
    }
    return false;
}
