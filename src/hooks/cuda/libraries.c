#include "hooks/cuda/libraries.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int list_path(struct dl_phdr_info *library, size_t size, void *list)
{
    (void)size;
    if (library->dlpi_name[0])
        fwrite(library->dlpi_name, strlen(library->dlpi_name) + 1, 1, list);
    return 0;
}

/* The loader is locked during its own walk, so the paths are copied first. */
void *kj_search_loaded_libraries(void *(*look)(const char *path, void *context), void *context)
{
    char *paths = NULL;
    size_t size = 0;
    FILE *list = open_memstream(&paths, &size);
    if (!list)
        return NULL;
    dl_iterate_phdr(list_path, list);
    fclose(list);
    void *found = NULL;
    for (size_t at = 0; paths && at < size && !found; at += strlen(paths + at) + 1)
        found = look(paths + at, context);
    free(paths);
    return found;
}
