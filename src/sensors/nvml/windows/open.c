#include "os/os.h"
#include "sensors/nvml/library.h"

#include <stdio.h>
#include <stdlib.h>

/* Old drivers used the second place, where a stale copy may remain. */
void *kj_nvml_open(void)
{
    void *library = kj_library_open("nvml.dll");
    const char *programs = getenv("ProgramW6432");
    if (library || !programs)
        return library;
    char path[1024];
    snprintf(path, sizeof path, "%s\\NVIDIA Corporation\\NVSMI\\nvml.dll", programs);
    return kj_library_open(path);
}
