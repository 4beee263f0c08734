#include "hooks/opencl/routes.h"

#include "hooks/opencl/session.h"
#include "os/memory.h"
#include "record/stream.h"

#include <stdlib.h>
#include <string.h>

#ifdef KJ_CL_REPLAY
#include "replay/opencl/quiet.h"
#define AT_GATE(name, pass) (strncmp(name, "clEnqueue", 9) == 0 ? pass() : (void)0)
#else
#define AT_GATE(name, pass)
#endif

enum { MAX_ROUTES = 12 };

static struct kj_cl routes[MAX_ROUTES];
static size_t route_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The route that is acting on this thread's call. A call that arrives by the same route is from
 * a callback of the program's; one by another route is the same call on its way down. */
static _Thread_local const void *acting;

#define ENTER(result, name, parameters, arguments)                                                 \
    result kj_enter_##name(const struct kj_cl *cl, KJ_LIST parameters)                             \
    {                                                                                              \
        if (!cl->name)                                                                             \
            return _Generic((result)0, cl_int : CL_INVALID_OPERATION, default : NULL);             \
        const void *outer = acting;                                                                \
        if (cl->passive || (outer && outer != cl))                                                 \
            return cl->name(KJ_LIST arguments);                                                    \
        acting = cl;                                                                               \
        AT_GATE(#name, kj_cl_enter_gate);                                                          \
        result returned = kj_##name(cl, KJ_LIST arguments);                                        \
        AT_GATE(#name, kj_cl_leave_gate);                                                          \
        acting = outer;                                                                            \
        return returned;                                                                           \
    }
KJ_CL_WRAPPED(ENTER)

/* A bare function pointer carries no context, so each route has a set of functions of its own. */
#define EACH_ROUTE(X, ...)                                                                         \
    X(0, __VA_ARGS__)                                                                              \
    X(1, __VA_ARGS__)                                                                              \
    X(2, __VA_ARGS__)                                                                              \
    X(3, __VA_ARGS__)                                                                              \
    X(4, __VA_ARGS__)                                                                              \
    X(5, __VA_ARGS__)                                                                              \
    X(6, __VA_ARGS__)                                                                              \
    X(7, __VA_ARGS__) X(8, __VA_ARGS__) X(9, __VA_ARGS__) X(10, __VA_ARGS__) X(11, __VA_ARGS__)
#define ENTRANCE(route, result, name, parameters, arguments)                                       \
    static result CL_API_CALL name##_##route(KJ_LIST parameters)                                   \
    {                                                                                              \
        return kj_enter_##name(&routes[route], KJ_LIST arguments);                                 \
    }
#define ENTRANCES(...) EACH_ROUTE(ENTRANCE, __VA_ARGS__)
KJ_CL_WRAPPED(ENTRANCES)

#define ENTRY(route, name) [route].name = name##_##route,
#define ENTRIES(result, name, ...) EACH_ROUTE(ENTRY, name)
static const struct kj_cl entrances[MAX_ROUTES] = {KJ_CL_WRAPPED(ENTRIES)};

#define CALLED(name) {#name, offsetof(struct kj_cl, name)},
#define WRAPPED(result, name, ...) CALLED(name)
static const struct kj_cl_function wrapped[] = {KJ_CL_WRAPPED(WRAPPED)};
static const struct kj_cl_function exported[] = {KJ_CL_CORE(WRAPPED) KJ_CL_CALLED(CALLED)};

const struct kj_cl_function *kj_cl_wrapped(const char *name)
{
    for (size_t i = 0; i < KJ_COUNT(wrapped); i++)
        if (strcmp(name, wrapped[i].name) == 0)
            return &wrapped[i];
    return NULL;
}

void *kj_cl_address(const struct kj_cl *cl, const struct kj_cl_function *function)
{
    void *address;
    memcpy(&address, (const char *)cl + function->offset, sizeof address);
    return address;
}

static void set_address(struct kj_cl *cl, const struct kj_cl_function *function, void *address)
{
    memcpy((char *)cl + function->offset, &address, sizeof address);
}

const struct kj_cl *kj_cl_entrances(const struct kj_cl *route)
{
    return &entrances[route - routes];
}

static void note_too_many_routes(void)
{
    KJ_CL_NOTE_ONCE("The program uses more OpenCL libraries than kerjoule can follow, so kernels "
                    "may be missing. Hide the platforms it does not need with OCL_ICD_VENDORS.");
}

static const struct kj_cl *add_route(const struct kj_cl *cl)
{
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < route_count && memcmp(&routes[i], cl, offsetof(struct kj_cl, passive)) != 0)
        i++;
    if (i == route_count && i < MAX_ROUTES)
        routes[route_count++] = *cl;
    pthread_mutex_unlock(&lock);
    if (i == MAX_ROUTES)
        note_too_many_routes();
    return i < MAX_ROUTES ? &routes[i] : NULL;
}

static bool can_trace(const struct kj_cl *cl)
{
    return cl->clGetCommandQueueInfo && cl->clGetContextInfo && cl->clGetDeviceInfo &&
           cl->clGetEventInfo && cl->clGetEventProfilingInfo && cl->clGetKernelInfo &&
           cl->clRetainEvent && cl->clReleaseEvent;
}

const struct kj_cl *kj_cl_route(void *(*find)(void *source, const char *name), void *source)
{
    struct kj_cl cl = {0};
    for (size_t i = 0; i < KJ_COUNT(exported); i++)
        set_address(&cl, &exported[i], find(source, exported[i].name));
    bool wanted = getenv(KJ_RECORDER_VARIABLE) && kj_cl_is_first_copy();
    cl.passive = !wanted || !can_trace(&cl);
    if (wanted && cl.passive)
        KJ_CL_NOTE_ONCE(
            "The program's OpenCL library lacks functions that timing needs, so its "
            "kernels are missing. Register the driver with an ICD loader and use that.");
    kj_cl_pin_library((const void *)cl.clEnqueueNDRangeKernel);
    return add_route(&cl);
}

const void *kj_cl_begin_own_calls(void)
{
    const void *outer = acting;
    acting = &acting;
    return outer;
}

void kj_cl_end_own_calls(const void *outer)
{
    acting = outer;
}

/* Each driver has its own address for an extension, so that makes a route of its own. Routes that
 * differ only in extensions which one of them has not met yet are shared. */
static void *wrap_extension(const struct kj_cl *cl, const char *name, void *address)
{
    const struct kj_cl_function *function = address && name ? kj_cl_wrapped(name) : NULL;
    if (!function)
        return address;
    static struct kj_cl *extended[MAX_ROUTES][MAX_ROUTES];
    struct kj_cl **family = extended[cl - routes], *route = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; !route && (family[i] || route_count < MAX_ROUTES); i++) {
        if (!family[i]) {
            family[i] = &routes[route_count++];
            *family[i] = *cl;
            set_address(family[i], function, address);
        }
        if (!kj_cl_address(family[i], function))
            set_address(family[i], function, address);
        if (kj_cl_address(family[i], function) == address)
            route = family[i];
    }
    pthread_mutex_unlock(&lock);
    if (!route)
        note_too_many_routes();
    return route ? kj_cl_address(kj_cl_entrances(route), function) : address;
}

void *kj_clGetExtensionFunctionAddress(const struct kj_cl *cl, const char *name)
{
    return wrap_extension(cl, name, cl->clGetExtensionFunctionAddress(name));
}

void *kj_clGetExtensionFunctionAddressForPlatform(const struct kj_cl *cl, cl_platform_id platform,
                                                  const char *name)
{
    return wrap_extension(cl, name, cl->clGetExtensionFunctionAddressForPlatform(platform, name));
}
