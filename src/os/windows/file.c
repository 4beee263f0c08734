#include "os/file.h"

#include "os/windows/native.h"

#include <errno.h>
#include <io.h>

FILE *kj_file_create(const char *path, struct kj_error *error)
{
    FILE *file = fopen(path, "w");
    if (!file)
        kj_set_error(error, "cannot write %s: %s; name another file with -o", path,
                     strerror(errno));
    return file;
}

/* False for anything but a file on a disk. */
static bool identify(const char *path, BY_HANDLE_FILE_INFORMATION *identity)
{
    HANDLE file = CreateFileW(kj_wide(path).text, 0, 0, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    bool found = GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, identity);
    CloseHandle(file);
    return found;
}

FILE *kj_file_create_keeping_old(const char *path, struct kj_error *error)
{
    char old[3 * sizeof(struct kj_wide)];
    snprintf(old, sizeof old, "%s.old", path);
    if (identify(path, &(BY_HANDLE_FILE_INFORMATION){0}) &&
        !MoveFileExW(kj_wide(path).text, kj_wide(old).text, MOVEFILE_REPLACE_EXISTING)) {
        kj_set_error(error, "cannot keep %s as %s: %s; name another file with -o", path, old,
                     kj_windows_error());
        return NULL;
    }
    return kj_file_create(path, error);
}

static HANDLE handle_of(FILE *file)
{
    return (HANDLE)_get_osfhandle(fileno(file));
}

bool kj_file_finish(FILE *file, const char *path, struct kj_error *error)
{
    /* A pipe fails only when its reader has left. */
    bool piped = GetFileType(handle_of(file)) == FILE_TYPE_PIPE, sound = !ferror(file);
    return (fclose(file) == 0 && sound) || piped ||
           KJ_FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

bool kj_same_file(const char *a, const char *b)
{
    BY_HANDLE_FILE_INFORMATION first, second;
    return identify(a, &first) && identify(b, &second) &&
           first.dwVolumeSerialNumber == second.dwVolumeSerialNumber &&
           first.nFileIndexHigh == second.nFileIndexHigh &&
           first.nFileIndexLow == second.nFileIndexLow;
}

/* Nobody can rename or delete a file that we have open. */
FILE *kj_file_hold(KJ_UNUSED const char *path)
{
    return NULL;
}

bool kj_file_is_displaced(KJ_UNUSED FILE *held, KJ_UNUSED const char *path)
{
    return false;
}

bool kj_is_terminal(FILE *file)
{
    return GetConsoleMode(handle_of(file), &(DWORD){0});
}

/* No failed write ends a process here. */
void kj_survive_write_errors(void)
{
}
