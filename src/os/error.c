#include "os/error.h"

#include <stdarg.h>
#include <stdio.h>

void kj_set_error(struct kj_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}
