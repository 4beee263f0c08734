#include "os/windows/native.h"

char *strsep(char **rest, const char *separators)
{
    char *word = *rest, *end = word ? strpbrk(word, separators) : NULL;
    if (end)
        *end++ = '\0';
    *rest = end;
    return word;
}

char *strcasestr(const char *text, const char *part)
{
    for (size_t length = strlen(part); _strnicmp(text, part, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

size_t kj_mbrtowc(wchar_t *character, const char *text, size_t size, KJ_UNUSED mbstate_t *unused)
{
    enum { GETA_MARK = 0x3013 };
    for (size_t length = 1; length <= size; length++) {
        wchar_t units[2];
        int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, (int)length, units, 2);
        if (count) {
            *character = count == 1 ? units[0] : GETA_MARK;
            return length;
        }
    }
    return (size_t)-1;
}

static WORD classes_of(wchar_t character, DWORD kind)
{
    WORD classes = 0;
    GetStringTypeW(kind, &character, 1, &classes);
    return classes;
}

int kj_iswprint(wint_t character)
{
    return !(classes_of(character, CT_CTYPE1) & C1_CNTRL) && character != 0x2028 &&
           character != 0x2029;
}

int wcwidth(wchar_t character)
{
    if ((character >= 0x2e80 && character <= 0xa4cf) ||
        (character >= 0xac00 && character <= 0xd7a3))
        return 2;
    WORD classes = classes_of(character, CT_CTYPE3);
    if (classes & (C3_FULLWIDTH | C3_IDEOGRAPH))
        return 2;
    return !(classes & C3_NONSPACING) || (classes & (C3_ALPHA | C3_SYMBOL | C3_HALFWIDTH));
}
