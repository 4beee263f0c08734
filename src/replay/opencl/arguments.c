#include "replay/opencl/arguments.h"

#include "hooks/hash.h"
#include "hooks/opencl/kinds.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

struct argument {
    enum { PLAIN, MAYBE_OBJECT, SHARED_POINTER, FOREIGN_POINTER } type;
    void *value;
};

/* An entry stays until the driver gives its address to something else that is followed. */
struct object {
    char *address;
    size_t size; /* 1, except for shared memory */
    enum object_type { MEMORY, SAMPLER, KERNEL, SHARED, FINELY_SHARED } type;
    uint64_t name_hash;
    bool reaches_further; /* it was told of memory beyond its arguments */
    struct argument *arguments;
    size_t count;
};

static void *objects;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool incomplete; /* memory ran out */

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static __attribute__((constructor)) void survive_forks(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

/* Objects that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const struct object *a = left, *b = right;
    uintptr_t from_a = (uintptr_t)a->address, from_b = (uintptr_t)b->address;
    return (from_a >= from_b + b->size) - (from_b >= from_a + a->size);
}

static struct object *find(const void *address, size_t size)
{
    struct object **found =
        tfind(&(struct object){.address = (char *)address, .size = size}, &objects, compare);
    return found ? *found : NULL;
}

static struct object *find_kernel(cl_kernel kernel)
{
    struct object *object = find(kernel, 1);
    return object && object->type == KERNEL ? object : NULL;
}

static void *add(struct object fresh)
{
    if (!fresh.address)
        return NULL;
    take_lock();
    for (struct object *stale; (stale = find(fresh.address, fresh.size));) {
        tdelete(stale, &objects, compare);
        free(stale->arguments);
        free(stale);
    }
    struct object *object = malloc(sizeof *object);
    if (object)
        *object = fresh;
    if (!object || !tsearch(object, &objects, compare)) {
        incomplete = true;
        free(object);
    }
    drop_lock();
    return fresh.address;
}

#define FOLLOW(kind, result, name, parameters, arguments)                                          \
    result kj_##name(const struct kj_cl *cl, KJ_LIST parameters, cl_int *error)                    \
    {                                                                                              \
        void *made = cl->name(KJ_LIST arguments, error);                                           \
        return add((struct object){.address = made, .size = 1, .type = (kind)});                   \
    }
KJ_CL_MEMORY_MAKERS(FOLLOW, MEMORY)
KJ_CL_SAMPLER_MAKERS(FOLLOW, SAMPLER)

void *kj_clSVMAlloc(const struct kj_cl *cl, cl_context context, cl_svm_mem_flags flags, size_t size,
                    cl_uint alignment)
{
    return add(
        (struct object){.address = cl->clSVMAlloc(context, flags, size, alignment),
                        .size = size,
                        .type = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? FINELY_SHARED : SHARED});
}

static cl_kernel add_kernel(const struct kj_cl *cl, cl_kernel kernel)
{
    char *name = kernel ? kj_cl_kernel_name(cl, kernel) : NULL;
    uint64_t hash = name ? kj_hash_text(name) : 0;
    free(name);
    return add(
        (struct object){.address = (char *)kernel, .size = 1, .type = KERNEL, .name_hash = hash});
}

cl_kernel kj_clCreateKernel(const struct kj_cl *cl, cl_program program, const char *name,
                            cl_int *error)
{
    return add_kernel(cl, cl->clCreateKernel(program, name, error));
}

cl_int kj_clCreateKernelsInProgram(const struct kj_cl *cl, cl_program program, cl_uint capacity,
                                   cl_kernel *kernels, cl_uint *count)
{
    cl_uint own_count = 0, *made = count ? count : &own_count;
    cl_int status = cl->clCreateKernelsInProgram(program, capacity, kernels, made);
    for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < *made; i++)
        add_kernel(cl, kernels[i]);
    return status;
}

static void store(struct object *kernel, size_t index, struct argument argument)
{
    if (index >= kernel->count) {
        struct argument *grown = realloc(kernel->arguments, (index + 1) * sizeof *grown);
        if (!grown) {
            incomplete = true;
            return;
        }
        memset(grown + kernel->count, 0, (index + 1 - kernel->count) * sizeof *grown);
        kernel->arguments = grown;
        kernel->count = index + 1;
    }
    kernel->arguments[index] = argument;
}

cl_kernel kj_clCloneKernel(const struct kj_cl *cl, cl_kernel kernel, cl_int *error)
{
    cl_kernel clone = add_kernel(cl, cl->clCloneKernel(kernel, error));
    take_lock();
    struct object *from = find_kernel(kernel), *to = find_kernel(clone);
    for (size_t i = 0; from && to && i < from->count; i++)
        store(to, i, from->arguments[i]);
    if (to)
        to->reaches_further = !from || from->reaches_further;
    drop_lock();
    return clone;
}

static cl_int note_argument(cl_int status, cl_kernel kernel, cl_uint index,
                            struct argument argument)
{
    take_lock();
    struct object *object = status == CL_SUCCESS ? find_kernel(kernel) : NULL;
    if (object)
        store(object, index, argument);
    drop_lock();
    return status;
}

cl_int kj_clSetKernelArg(const struct kj_cl *cl, cl_kernel kernel, cl_uint index, size_t size,
                         const void *value)
{
    cl_int status = cl->clSetKernelArg(kernel, index, size, value);
    struct argument argument = {MAYBE_OBJECT, NULL};
    if (status == CL_SUCCESS && value && size == sizeof(cl_mem))
        memcpy(&argument.value, value, size);
    return note_argument(status, kernel, index, argument);
}

#define SET_POINTER(name, type)                                                                    \
    cl_int kj_##name(const struct kj_cl *cl, cl_kernel kernel, cl_uint index, const void *at)      \
    {                                                                                              \
        return note_argument(cl->name(kernel, index, at), kernel, index,                           \
                             (struct argument){type, (void *)at});                                 \
    }
SET_POINTER(clSetKernelArgSVMPointer, SHARED_POINTER)
SET_POINTER(clSetKernelArgSVMPointerARM, FOREIGN_POINTER)
SET_POINTER(clSetKernelArgMemPointerINTEL, FOREIGN_POINTER)

cl_int kj_clSetKernelExecInfo(const struct kj_cl *cl, cl_kernel kernel, cl_uint name, size_t size,
                              const void *value)
{
    cl_int status = cl->clSetKernelExecInfo(kernel, name, size, value);
    bool is_off = status != CL_SUCCESS || (name != CL_KERNEL_EXEC_INFO_SVM_PTRS &&
                                           size == sizeof(cl_bool) && !*(const cl_bool *)value);
    take_lock();
    struct object *object = find_kernel(kernel);
    if (object && !is_off)
        object->reaches_further = true;
    drop_lock();
    return status;
}

uint64_t kj_cl_name_hash(cl_kernel kernel)
{
    take_lock();
    const struct object *object = find_kernel(kernel);
    uint64_t hash = object ? object->name_hash : 0;
    drop_lock();
    return hash;
}

/* Tells a number from an object that an extension made, such as an OpenGL buffer: all of a
 * driver's objects begin with the same pointer. A pipe reads the address without risk of a fault.
 */
static bool may_be_object(const void *value, cl_kernel sibling)
{
    int ends[2];
    if (pipe(ends) != 0)
        return true;
    char first[sizeof(void *)];
    bool same = write(ends[1], value, sizeof first) == sizeof first &&
                read(ends[0], first, sizeof first) == sizeof first &&
                memcmp(first, sibling, sizeof first) == 0;
    close(ends[0]);
    close(ends[1]);
    return same;
}

static const char UNSEEN_SHARED[] = "it uses shared virtual memory that kerjoule cannot see";

static const char *resolve(cl_kernel kernel, struct argument argument, struct kj_cl_reach *reach)
{
    if (!argument.value)
        return NULL;
    const struct object *object = find(argument.value, 1);
    if (object && object->type == FINELY_SHARED)
        return "it uses fine-grained shared memory, which the host may change at any time";
    if (object && object->type == SHARED && argument.type != FOREIGN_POINTER)
        *reach = (struct kj_cl_reach){.shared = object->address, .shared_size = object->size};
    else if (argument.type != MAYBE_OBJECT)
        return UNSEEN_SHARED;
    else if (object && object->type == MEMORY)
        reach->mem = argument.value;
    else if (!(object && object->type == SAMPLER) && may_be_object(argument.value, kernel))
        return "it takes a device queue, or memory that is shared with another API";
    return NULL;
}

static const char *list_reach(cl_kernel kernel, struct kj_cl_reach **list, size_t *count)
{
    const struct object *object = find_kernel(kernel);
    if (!object || incomplete || !(*list = calloc(object->count + 1, sizeof **list)))
        return "its arguments are not known";
    if (object->reaches_further)
        return UNSEEN_SHARED;
    for (size_t i = 0; i < object->count; i++) {
        struct kj_cl_reach reach = {0};
        const char *problem = resolve(kernel, object->arguments[i], &reach);
        if (problem)
            return problem;
        bool wanted = reach.mem || reach.shared;
        for (size_t j = 0; j < *count; j++)
            wanted &= (*list)[j].mem != reach.mem || (*list)[j].shared != reach.shared;
        if (wanted)
            (*list)[(*count)++] = reach;
    }
    return NULL;
}

const char *kj_cl_reach_of(cl_kernel kernel, struct kj_cl_reach **list, size_t *count)
{
    *list = NULL;
    *count = 0;
    take_lock();
    const char *problem = list_reach(kernel, list, count);
    drop_lock();
    return problem;
}
