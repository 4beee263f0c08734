/* The route through an ICD loader's layers. Old loaders know only clInitLayer, new ones only
 * clInitLayerWithProperties. */
#include "hooks/opencl/routes.h"

#include "hooks/opencl/queues.h"
#include "hooks/opencl/session.h"
#include "os/memory.h"

#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <string.h>

enum { LAYER_API_VERSION = 0x4240, LAYER_NAME = 0x4241, MAX_LOADERS = 8 };
enum { TABLE_SIZE = sizeof(cl_icd_dispatch) / sizeof(void *) };

#define CALLED(name) {#name, offsetof(cl_icd_dispatch, name) / sizeof(void *)},
#define WRAPPED(result, name, ...) CALLED(name)
static const struct {
    const char *name;
    size_t index;
} slots[] = {KJ_CL_CORE(WRAPPED) KJ_CL_CALLED(CALLED)};

struct table {
    void *const *functions;
    cl_uint count;
};

static void *find_in_table(void *source, const char *name)
{
    const struct table *table = source;
    for (size_t i = 0; i < KJ_COUNT(slots); i++)
        if (slots[i].index < table->count && strcmp(name, slots[i].name) == 0)
            return table->functions[slots[i].index];
    return NULL;
}

KJ_EXPORT cl_int CL_API_CALL clGetLayerInfo(KJ_CL_QUERY)
{
    static const cl_uint version = 100;
    static const char title[] = "kerjoule";
    if (name == LAYER_API_VERSION)
        return kj_cl_answer(&version, sizeof version, capacity, value, size);
    if (name == LAYER_NAME)
        return kj_cl_answer(title, sizeof title, capacity, value, size);
    return CL_INVALID_VALUE;
}

KJ_EXPORT cl_int CL_API_CALL clInitLayer(cl_uint count, void *const *target, cl_uint *own_count,
                                         void *const **own)
{
    static void *tables[MAX_LOADERS][TABLE_SIZE];
    static atomic_uint loaders;
    if (!target || !own_count || !own)
        return CL_INVALID_VALUE;
    struct table next = {target, count < TABLE_SIZE ? count : TABLE_SIZE};
    const struct kj_cl *route = kj_cl_route(find_in_table, &next);
    unsigned loader = loaders++;
    if (!route || loader >= MAX_LOADERS)
        return CL_OUT_OF_RESOURCES;
    void **table = memcpy(tables[loader], target, next.count * sizeof *target);
    for (size_t i = 0; i < KJ_COUNT(slots); i++) {
        const struct kj_cl_function *function = kj_cl_wrapped(slots[i].name);
        if (function && table[slots[i].index])
            table[slots[i].index] = kj_cl_address(kj_cl_entrances(route), function);
    }
    *own_count = next.count;
    *own = table;
    return CL_SUCCESS;
}

KJ_EXPORT cl_int CL_API_CALL clInitLayerWithProperties(cl_uint count, void *const *target,
                                                       cl_uint *own_count, void *const **own,
                                                       const cl_properties *properties)
{
    (void)properties;
    return clInitLayer(count, target, own_count, own);
}

/* Once this has run, the exit handler finds nothing to do and so calls no unloaded driver. */
KJ_EXPORT cl_int CL_API_CALL clDeinitLayer(void)
{
    kj_cl_finish();
    return CL_SUCCESS;
}
