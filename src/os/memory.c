#include "os/memory.h"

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

char *kj_format_list(const char *format, va_list arguments)
{
    char *text;
    return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *kj_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = kj_format_list(format, arguments);
    va_end(arguments);
    return text;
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
