#include "replay/opencl/effects.h"

#include "os/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SPIRV_HEADER_WORDS = 5, SPIRV_EXTENDED_INSTRUCTION = 12, SPIRV_PRINTF = 184 };

static const char PRINTS[] = "it may call printf, whose output would be repeated";

static const struct {
    const char *function, *effect;
} effects[] = {
    {"printf", PRINTS},
    {"enqueue_kernel", "it may enqueue other kernels from the device"},
};

/* Ends in a zero byte; release with free. NULL if it is empty. */
static void *ask(const struct kj_cl *cl, cl_program program, cl_program_info name, size_t *size)
{
    *size = 0;
    cl->clGetProgramInfo(program, name, 0, NULL, size);
    void *bytes = *size > 1 ? calloc(*size + 1, 1) : NULL;
    if (bytes)
        cl->clGetProgramInfo(program, name, *size, bytes, NULL);
    return bytes;
}

static const char *effect_in_source(const char *source, const char *kernel)
{
    for (size_t i = 0; i < KJ_COUNT(effects); i++)
        if (kj_cl_source_uses(source, kernel, effects[i].function))
            return effects[i].effect;
    return NULL;
}

static const char *effect_in_spirv(const struct kj_cl *cl, cl_program program)
{
    size_t size;
    uint32_t *words = ask(cl, program, CL_PROGRAM_IL, &size);
    bool prints = false;
    for (size_t i = SPIRV_HEADER_WORDS; words && i + 4 < size / 4 && words[i] >> 16;
         i += words[i] >> 16)
        prints |= (words[i] & 0xFFFF) == SPIRV_EXTENDED_INSTRUCTION && words[i + 4] == SPIRV_PRINTF;
    free(words);
    return prints ? PRINTS : NULL;
}

/* Binaries name the functions that they need, whatever their format, though LLVM's run the names
 * together. Helpers such as printf_buffer are there whether used or not. Needs two spare bytes. */
static bool names(const char *bytes, size_t size, const char *function)
{
    size_t length = strlen(function);
    for (const char *at = bytes; (at = memmem(at, size - (at - bytes), function, length)); at++)
        if (at[length] != '_' || at[length + 1] < 'a' || at[length + 1] > 'z')
            return true;
    return false;
}

static const char *effect_in_binaries(const struct kj_cl *cl, cl_program program)
{
    size_t size, total = 0, *sizes = ask(cl, program, CL_PROGRAM_BINARY_SIZES, &size);
    size_t count = sizes ? size / sizeof *sizes : 0;
    for (size_t i = 0; i < count; i++)
        total += sizes[i];
    char **binaries = calloc(1, count * sizeof *binaries + total + 2);
    const char *effect = binaries ? NULL : "the host is out of memory";
    if (binaries && total) {
        binaries[0] = (char *)(binaries + count);
        for (size_t i = 1; i < count; i++)
            binaries[i] = binaries[i - 1] + sizes[i - 1];
        cl->clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries,
                             NULL);
        for (size_t i = 0; !effect && i < KJ_COUNT(effects); i++)
            if (names(binaries[0], total, effects[i].function))
                effect = effects[i].effect;
    }
    free(binaries);
    free(sizes);
    return effect;
}

const char *kj_cl_side_effect(const struct kj_cl *cl, cl_kernel kernel, const char *name,
                              cl_device_id device)
{
    cl_program program;
    if (cl->clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL))
        return "the driver does not describe it";
    size_t size = 0;
    cl->clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                              sizeof size, &size, NULL);
    if (size)
        return "its program has global variables, which the host cannot save";
    char *source = ask(cl, program, CL_PROGRAM_SOURCE, &size);
    const char *effect = source ? effect_in_source(source, name) : effect_in_spirv(cl, program);
    if (!effect && (!source || kj_cl_source_uses(source, name, "include")))
        effect = effect_in_binaries(cl, program);
    free(source);
    return effect;
}
