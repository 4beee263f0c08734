#include "os/folder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void kj_make_folders_for(const char *path)
{
    char *copy = strdup(path);
    for (char *slash = copy; copy && *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(copy, 0777);
    }
    free(copy);
}
