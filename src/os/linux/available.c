#include "os/available.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number after the key, at the start of a line; UINT64_MAX if there is none. */
static uint64_t number_in(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    uint64_t number = UINT64_MAX;
    for (char line[128], *end; file && number == UINT64_MAX && fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        uint64_t value = strtoull(line + strlen(key), &end, 10);
        if (end != line + strlen(key))
            number = value;
    }
    if (file)
        fclose(file);
    return number;
}

bool kj_host_has_room(uint64_t size)
{
    uint64_t wanted = size + size / 4;
    uint64_t limit = number_in("/sys/fs/cgroup/memory.max", "");
    uint64_t used = number_in("/sys/fs/cgroup/memory.stat", "anon ");
    return wanted / 1024 <= number_in("/proc/meminfo", "MemAvailable:") &&
           (used == UINT64_MAX || used + wanted <= limit);
}
