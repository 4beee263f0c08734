/* The route for programs that link an OpenCL library. */
#include "hooks/opencl/linux/lookup.h"

#define EXPORT(result, name, parameters, arguments)                                                \
    KJ_EXPORT result CL_API_CALL name(KJ_LIST parameters)                                          \
    {                                                                                              \
        return kj_enter_##name(kj_cl_route_of_caller(__builtin_return_address(0)),                 \
                               KJ_LIST arguments);                                                 \
    }
KJ_CL_CORE(EXPORT)
