#include "replay/cuda/api.h"

#include "os/os.h"

struct kj_cu kj_cu;

bool kj_cu_load(void)
{
    bool complete = true;
#define RESOLVE(name, parameters)                                                                  \
    complete &= (kj_cu.name = kj_library_symbol(kj_driver.library, "cu" #name)) != NULL;
    KJ_REPLAY_FUNCTIONS(RESOLVE)
    return complete;
}
