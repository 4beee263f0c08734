#include "sensors/linux/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

struct kj_path kj_path(const char *format, ...)
{
    struct kj_path path;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(path.text, sizeof path.text, format, arguments) >= (int)sizeof path.text)
        path.text[0] = '\0';
    va_end(arguments);
    return path;
}

struct kj_path kj_join(const struct kj_path *folder, const char *name)
{
    return *folder->text ? kj_path("%s/%s", folder->text, name) : *folder;
}

const char *kj_path_name(const struct kj_path *path)
{
    const char *slash = strrchr(path->text, '/');
    return slash ? slash + 1 : path->text;
}

struct kj_path kj_path_resolved(const struct kj_path *path)
{
    char *real = realpath(path->text, NULL);
    struct kj_path resolved = real ? kj_path("%s", real) : *path;
    free(real);
    return resolved;
}

bool kj_sysfs_has(const struct kj_path *folder, const char *name)
{
    return !access(kj_join(folder, name).text, F_OK);
}

bool kj_sysfs_text(const struct kj_path *folder, const char *name, char *text, size_t size)
{
    struct kj_attribute attribute;
    kj_attribute_open(&attribute, kj_join(folder, name), NULL);
    bool found = kj_attribute_text(&attribute, text, size);
    kj_attribute_close(&attribute);
    return found;
}

bool kj_sysfs_is(const struct kj_path *folder, const char *name, const char *expected)
{
    char text[KJ_NAME_SIZE];
    return KJ_SYSFS_TEXT(folder, name, text) && !strcmp(text, expected);
}

int64_t kj_sysfs_number(const struct kj_path *folder, const char *name, int64_t otherwise)
{
    struct kj_attribute attribute;
    int64_t number;
    kj_attribute_open(&attribute, kj_join(folder, name), NULL);
    bool found = kj_attribute_number(&attribute, &number);
    kj_attribute_close(&attribute);
    return found ? number : otherwise;
}

struct kj_path *kj_sysfs_list(struct kj_path folder, const char *pattern, size_t *count)
{
    struct dirent **entries;
    int found = scandir(folder.text, &entries, NULL, versionsort);
    *count = 0;
    if (found < 0)
        return NULL;
    struct kj_path *paths = malloc(((size_t)found + 1) * sizeof *paths);
    for (int i = 0; i < found; i++) {
        if (paths && !fnmatch(pattern, entries[i]->d_name, FNM_PERIOD | FNM_EXTMATCH))
            paths[(*count)++] = kj_join(&folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return paths;
}

static void explain(struct kj_sensor_info *sensor, const char *path, int cause)
{
    if (cause == EACCES || cause == EPERM)
        snprintf(sensor->problem, sizeof sensor->problem,
                 "no permission to read %s; run kerjoule with sudo (the program still runs as "
                 "you), or grant access with `sudo chmod a+r` on that file, or for good with a "
                 "udev rule",
                 path);
    else
        snprintf(sensor->problem, sizeof sensor->problem,
                 "cannot open %s: %s; check that its driver is loaded and working (dmesg)", path,
                 strerror(cause));
}

bool kj_attribute_open(struct kj_attribute *attribute, struct kj_path path,
                       struct kj_sensor_info *sensor)
{
    *attribute = (struct kj_attribute){.handle = open(path.text, OPEN_FLAGS)};
    if (attribute->handle < 0) {
        if (sensor)
            explain(sensor, path.text, errno);
        return false;
    }
    struct statfs system;
    if (!fstatfs(attribute->handle, &system) && system.f_type != SYSFS_MAGIC &&
        system.f_type != PROC_SUPER_MAGIC)
        attribute->path = strdup(path.text);
    return true;
}

void kj_attribute_close(struct kj_attribute *attribute)
{
    if (attribute->handle >= 0)
        close(attribute->handle);
    free(attribute->path);
    *attribute = (struct kj_attribute){.handle = -1};
}

static void follow_replacement(struct kj_attribute *attribute)
{
    struct stat status;
    if (fstat(attribute->handle, &status) || status.st_nlink)
        return;
    int handle = open(attribute->path, OPEN_FLAGS);
    close(attribute->handle);
    attribute->handle = handle;
}

size_t kj_attribute_bytes(struct kj_attribute *attribute, void *bytes, size_t size)
{
    if (attribute->path && attribute->handle < 0)
        attribute->handle = open(attribute->path, OPEN_FLAGS);
    else if (attribute->path)
        follow_replacement(attribute);
    if (attribute->handle < 0)
        return 0;
    ssize_t got = pread(attribute->handle, bytes, size, 0);
    /* A plain file is empty for a moment while it is rewritten. */
    for (int tries = 0; !got && attribute->path && tries < 3; tries++) {
        sched_yield();
        got = pread(attribute->handle, bytes, size, 0);
    }
    return got > 0 ? (size_t)got : 0;
}

bool kj_attribute_text(struct kj_attribute *attribute, char *text, size_t size)
{
    size_t length = kj_attribute_bytes(attribute, text, size - 1);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return length > 0;
}

bool kj_attribute_number(struct kj_attribute *attribute, int64_t *number)
{
    char text[64], *end;
    if (!kj_attribute_text(attribute, text, sizeof text))
        return false;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return !errno && end != text && (!*end || isspace((unsigned char)*end));
}

bool kj_decode_number(struct kj_attribute *files, size_t count, int64_t *raw)
{
    *raw = 1;
    for (size_t i = 0; i < count; i++) {
        int64_t factor;
        if (!kj_attribute_number(&files[i], &factor) || __builtin_mul_overflow(*raw, factor, raw))
            return false;
    }
    return true;
}

struct kj_reading_record kj_read_files(uint32_t id, kj_decoder *decode, struct kj_attribute *files,
                                       size_t count)
{
    /* A read that the scheduler interrupted has no sure time, so it gets a second try. */
    for (int tries = 0;; tries++) {
        struct kj_reading_record reading = {.sensor = id, .time_ns = kj_now_ns()};
        reading.failed = !decode(files, count, &reading.raw);
        int64_t took_ns = kj_now_ns() - reading.time_ns;
        reading.time_ns += took_ns / 2;
        if (reading.failed || tries || took_ns < 2 * KJ_MILLISECOND)
            return reading;
    }
}

size_t kj_parse_numbers(const char *text, int64_t *numbers, size_t capacity)
{
    size_t count = 0;
    for (char *end; count < capacity && (text = strpbrk(text, "0123456789")); text = end)
        numbers[count++] = strtoll(text, &end, 10);
    return count;
}

bool kj_matches(const char *pattern, const char *text)
{
    return !fnmatch(kj_path("@(%s)", pattern).text, text, FNM_EXTMATCH | FNM_CASEFOLD);
}
