#include "os/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void *or_exit(void *memory)
{
    if (memory)
        return memory;
    fputs("kerjoule: out of memory; free some, or analyse a shorter run\n", stderr);
    _Exit(2);
}

void *kj_allocate(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

char *kj_copy_text(const char *text)
{
    return or_exit(strdup(text));
}

char *kj_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_exit(length < 0 ? NULL : text);
}

void *kj_grow(void *array, size_t count, size_t size)
{
    if ((count & (count - 1)) == 0) {
        size_t capacity = count ? 2 * count : 1;
        array = or_exit(capacity > SIZE_MAX / size ? NULL : realloc(array, capacity * size));
    }
    memset((char *)array + count * size, 0, size);
    return array;
}
