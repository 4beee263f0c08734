#include "replay/cuda/launch.h"

#include "replay/cuda/inventory.h"

#include <string.h>

enum form { NO_LAUNCH, PLAIN, COOPERATIVE, CONFIGURED };

static uint8_t forms[KJ_CUPTI_CALL_IDS];

struct plain_call {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    void **parameters;
    void **extra; /* absent from a cooperative launch */
};

struct configured_call {
    const struct kj_launch_config *config;
    void *function;
    void **parameters, **extra;
};

void kj_launch_name_call(uint32_t id, const char *name)
{
    if (kj_call_is(name, "cuLaunchKernel"))
        forms[id] = PLAIN;
    else if (kj_call_is(name, "cuLaunchCooperativeKernel"))
        forms[id] = COOPERATIVE;
    else if (kj_call_is(name, "cuLaunchKernelEx"))
        forms[id] = CONFIGURED;
}

static void read_plain(const struct plain_call *call, bool cooperative,
                       struct kj_cuda_launch *launch)
{
    enum { COOPERATIVE_ATTRIBUTE = 2 };
    launch->function = call->function;
    launch->parameters = call->parameters;
    launch->extra = cooperative ? NULL : call->extra;
    launch->config = (struct kj_launch_config){.shared_bytes = call->shared_bytes,
                                               .attribute_count = cooperative};
    memcpy(launch->config.grid, call->grid, sizeof call->grid);
    memcpy(launch->config.block, call->block, sizeof call->block);
    launch->attributes[0] = (struct kj_launch_attribute){COOPERATIVE_ATTRIBUTE, {1}};
}

/* These would let a repeat overlap its rewind, or signal the program's events. */
static bool ties_to_other_work(uint32_t attribute)
{
    enum { EARLY_START = 6, EARLY_EVENT = 7, STARTED_EVENT = 12, UPDATABLE_NODE = 13 };
    return attribute == EARLY_START || attribute == EARLY_EVENT || attribute == STARTED_EVENT ||
           attribute == UPDATABLE_NODE;
}

static bool read_configured(const struct configured_call *call, struct kj_cuda_launch *launch)
{
    if (!call->config || call->config->attribute_count > KJ_MAX_ATTRIBUTES)
        return false;
    launch->function = call->function;
    launch->parameters = call->parameters;
    launch->extra = call->extra;
    launch->config = *call->config;
    launch->config.attribute_count = 0;
    for (unsigned i = 0; call->config->attributes && i < call->config->attribute_count; i++)
        if (!ties_to_other_work(call->config->attributes[i].id))
            launch->attributes[launch->config.attribute_count++] = call->config->attributes[i];
    return true;
}

bool kj_launch_read(uint32_t id, const struct kj_cupti_call *call, struct kj_cuda_launch *launch)
{
    if (forms[id] == NO_LAUNCH || !call->symbol || !call->context ||
        kj_cupti.GetDeviceId(call->context, &launch->device) != 0)
        return false;
    launch->symbol = call->symbol;
    launch->context = call->context;
    if (forms[id] == CONFIGURED)
        return read_configured(call->arguments, launch);
    read_plain(call->arguments, forms[id] == COOPERATIVE, launch);
    return true;
}

int64_t kj_launch_size(const struct kj_cuda_launch *launch)
{
    return kj_cuda_threads(launch->config.grid, launch->config.block);
}

bool kj_launch_again(struct kj_cuda_launch *launch, void *stream)
{
    launch->config.stream = stream;
    launch->config.attributes = launch->attributes;
    return kj_cu.LaunchKernelEx(&launch->config, launch->function, launch->parameters,
                                launch->extra) == 0;
}

/* The other way to pass parameters: all in one buffer, among pairs of a key and a value. */
static const void *extra_value(void *const *extra, uintptr_t key)
{
    for (; extra && extra[0]; extra += 2)
        if ((uintptr_t)extra[0] == key)
            return extra[1];
    return NULL;
}

void kj_launch_visit_words(const struct kj_cuda_launch *launch, void *function,
                           void (*visit)(void *context, uint64_t word, bool whole), void *context)
{
    enum { BUFFER = 1, BUFFER_SIZE = 2 };
    const char *buffer = extra_value(launch->extra, BUFFER);
    const size_t *buffer_size = extra_value(launch->extra, BUFFER_SIZE);
    size_t offset, size;
    for (size_t i = 0; kj_cu.FuncGetParamInfo(function, i, &offset, &size) == 0; i++) {
        bool buffered = buffer && buffer_size && offset + size <= *buffer_size;
        const char *value = launch->parameters ? launch->parameters[i]
                            : buffered         ? buffer + offset
                                               : NULL;
        uint64_t word;
        for (size_t at = 0; value && at + sizeof word <= size; at += sizeof word) {
            memcpy(&word, value + at, sizeof word);
            visit(context, word, size == sizeof word);
        }
    }
}
