/* The process's own variables, of which each C library in it has only an old copy. */
#include "os/windows/native.h"

#include <stdatomic.h>

/* Callers keep the values, so each distinct one stays for good. */
static char *kept(const wchar_t *value)
{
    static struct value {
        struct value *next;
        char text[];
    } * _Atomic values;
    size_t size = 3 * wcslen(value) + 1;
    struct value *fresh = calloc(1, sizeof *fresh + size);
    if (!fresh)
        return NULL;
    kj_narrow(value, fresh->text, size);
    for (struct value *old = values; old; old = old->next)
        if (strcmp(old->text, fresh->text) == 0) {
            free(fresh);
            return old->text;
        }
    while (!atomic_compare_exchange_weak(&values, &fresh->next, fresh))
        continue;
    return fresh->text;
}

char *kj_getenv(const char *name)
{
    struct kj_wide wide = kj_wide(name);
    DWORD size = GetEnvironmentVariableW(wide.text, NULL, 0);
    wchar_t *value = size ? calloc(size, sizeof *value) : NULL;
    char *text =
        value && GetEnvironmentVariableW(wide.text, value, size) < size ? kept(value) : NULL;
    free(value);
    return text;
}

int setenv(const char *name, const char *value, int overwrite)
{
    if (!overwrite && getenv(name))
        return 0;
    wchar_t *wide = kj_long_wide(value);
    bool set = wide && SetEnvironmentVariableW(kj_wide(name).text, wide);
    free(wide);
    return set ? 0 : -1;
}
