#include "os/windows/native.h"

#include <dlfcn.h>
#include <limits.h>
#include <sys/stat.h>

FILE *kj_fopen(const char *path, const char *mode)
{
    /* Binary, and not inherited. */
    return _wfopen(kj_wide(path).text, (wchar_t[]){*mode, L'b', L'N', 0});
}

int kj_stat(const char *path, struct stat *status)
{
    return _wstat64(kj_wide(path).text, status);
}

int kj_mkdir(const char *path)
{
    return _wmkdir(kj_wide(path).text);
}

char *realpath(const char *path, char *resolved)
{
    struct kj_wide full;
    bool found = _wfullpath(full.text, kj_wide(path).text, ARRAYSIZE(full.text));
    return found && kj_narrow(full.text, resolved, PATH_MAX) ? resolved : NULL;
}

/* For full paths alone. MinGW's own changes the program's locale. */
char *kj_dirname(char *path)
{
    char *last = strrchr(path, '\\');
    if (last)
        *last = '\0';
    return path;
}

int dladdr(const void *address, Dl_info *library)
{
    struct kj_wide path;
    return GetModuleFileNameW(kj_module_at(address), path.text, ARRAYSIZE(path.text)) &&
           kj_narrow(path.text, library->dli_fname, sizeof library->dli_fname);
}
