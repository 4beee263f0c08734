#include "os/os.h"
#include "sensors/nvml/library.h"

void *kj_nvml_open(void)
{
    return kj_library_open("libnvidia-ml.so.1");
}
