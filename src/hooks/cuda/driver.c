#include "hooks/cuda/driver.h"

#include "os/os.h"

struct kj_driver kj_driver;

bool kj_driver_load(struct kj_error *error)
{
    kj_driver.library = kj_library_open("libcuda.so.1");
    if (!kj_driver.library)
        return KJ_FAIL(error, "the CUDA driver does not load (%s). Check its installation",
                       kj_library_error());
#define RESOLVE(name, parameters)                                                                  \
    if (!(kj_driver.name = kj_library_symbol(kj_driver.library, "cu" #name)))                      \
        return KJ_FAIL(error, "the driver is older than CUDA 11.4. Install a newer one");
    KJ_DRIVER_FUNCTIONS(RESOLVE)
    return true;
}

uint32_t kj_driver_attribute(int which, int device)
{
    int value;
    return kj_driver.DeviceGetAttribute(&value, which, device) == 0 ? (uint32_t)value : 0;
}

int64_t kj_cuda_threads(const uint32_t grid[3], const uint32_t block[3])
{
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++)
        threads *= (uint64_t)grid[axis] * block[axis];
    return (int64_t)threads;
}
