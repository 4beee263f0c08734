#include "import/lines.h"

#include "os/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { BUFFER_SIZE = 2 * KJ_LONGEST_LINE, LARGEST_FILE_GIB = 8 };

void kj_lines_refuse(struct kj_lines *lines, size_t line, const char *format, ...)
{
    if (lines->failed)
        return;
    char cause[sizeof lines->error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (line)
        kj_set_error(lines->error, "%s, line %zu: %s", lines->path, line, cause);
    else
        kj_set_error(lines->error, "%s: %s", lines->path, cause);
    lines->failed = true;
}

static bool refill(struct kj_lines *lines)
{
    lines->end -= lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;
    lines->end += fread(lines->buffer + lines->end, 1, BUFFER_SIZE - lines->end, lines->file);
    lines->buffer[lines->end] = '\0';
    lines->exhausted = lines->end < BUFFER_SIZE;
    return !ferror(lines->file) || KJ_REFUSE(lines, 0, "%s", strerror(errno));
}

bool kj_lines_open(struct kj_lines *lines, const char *path, struct kj_error *error)
{
    *lines = (struct kj_lines){.path = path, .error = error, .file = fopen(path, "rb")};
    struct stat status;
    if (!lines->file || fstat(fileno(lines->file), &status) != 0)
        return KJ_REFUSE(lines, 0, "%s", strerror(errno));
    if (status.st_size > (off_t)LARGEST_FILE_GIB << 30)
        return KJ_REFUSE(lines, 0, "it is larger than the limit of %d GiB; split it",
                         LARGEST_FILE_GIB);
    lines->buffer = kj_allocate(BUFFER_SIZE + 1, 1);
    lines->text = kj_allocate(KJ_LONGEST_LINE + 1, 1);
    if (!refill(lines))
        return false;
    kj_lines_rewind(lines, true);
    return true;
}

void kj_lines_close(struct kj_lines *lines)
{
    if (lines->file)
        fclose(lines->file);
    free(lines->buffer);
    free(lines->text);
}

void kj_lines_rewind(struct kj_lines *lines, bool preview)
{
    lines->start = strncmp(lines->buffer, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    lines->number = 0;
    lines->previewing = preview;
}

bool kj_lines_next(struct kj_lines *lines)
{
    if (lines->failed || (lines->previewing && lines->number == KJ_PREVIEW_LINES))
        return false;
    size_t length = strcspn(lines->buffer + lines->start, "\r\n");
    /* One byte more, to see the second half of a CR LF. */
    if (length <= KJ_LONGEST_LINE && lines->start + length + 1 >= lines->end && !lines->exhausted) {
        if (lines->previewing || !refill(lines))
            return false;
        length = strcspn(lines->buffer, "\r\n");
    }
    if (lines->start == lines->end)
        return false;
    const char *line = lines->buffer + lines->start;
    lines->number++;
    lines->unfinished = lines->start + length == lines->end;
    if (length > KJ_LONGEST_LINE)
        return KJ_REFUSE(lines, lines->number, "the line is longer than the limit of 1 MiB");
    if (!line[length] && !lines->unfinished)
        return KJ_REFUSE(lines, lines->number,
                         "there is a zero byte, so the file is UTF-16, compressed, a workbook or "
                         "damaged; save it as plain UTF-8 text");
    memcpy(lines->text, line, length);
    lines->text[length] = '\0';
    lines->start += length;
    if (!lines->unfinished)
        lines->start += line[length] == '\r' && line[length + 1] == '\n' ? 2 : 1;
    return true;
}

char *kj_trim(char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    char *end = text + strlen(text);
    while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
        *--end = '\0';
    return text;
}
