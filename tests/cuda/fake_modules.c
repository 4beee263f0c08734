#include "cuda/fake.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

int64_t fake_variable;

enum { NAMES = 1, SYMBOLS, GLOBALS, FIRST_KERNEL };

static struct cubin {
    Elf64_Ehdr header;
    Elf64_Shdr sections[32];
    Elf64_Sym symbols[3];
    uint8_t attributes[12];
    char names[1024];
} cubin = {.attributes = {3, 0x1b, 0xff, 0, 4, 0x0f, 4, 0, 2}};

static uint32_t add_name(const char *prefix, const char *name)
{
    static uint32_t used = 1;
    uint32_t at = used;
    used += snprintf(cubin.names + at, sizeof cubin.names - at, "%s%s", prefix, name) + 1;
    return at;
}

void fake_load_module(const struct fake_kernel *kernels)
{
    cubin.header = (Elf64_Ehdr){
        .e_ident = ELFMAG, .e_shoff = offsetof(struct cubin, sections), .e_shstrndx = NAMES};
    cubin.sections[NAMES].sh_offset = offsetof(struct cubin, names);
    cubin.sections[SYMBOLS] = (Elf64_Shdr){.sh_type = SHT_SYMTAB,
                                           .sh_offset = offsetof(struct cubin, symbols),
                                           .sh_size = sizeof cubin.symbols,
                                           .sh_link = NAMES};
    cubin.sections[GLOBALS].sh_name = add_name("", ".nv.global");
    cubin.symbols[1] = (Elf64_Sym){add_name("", "tally"), STT_OBJECT, 0, GLOBALS, 0, 8};
    cubin.symbols[2].st_name = add_name("", "vprintf");
    for (cubin.header.e_shnum = FIRST_KERNEL; kernels->name; kernels++)
        cubin.sections[cubin.header.e_shnum++] =
            (Elf64_Shdr){.sh_name = add_name(".nv.info.", kernels->name),
                         .sh_offset = offsetof(struct cubin, attributes),
                         .sh_size = kernels->prints ? sizeof cubin.attributes : 4};
    fake_register_memory(&fake_variable, sizeof fake_variable);
    struct {
        uint32_t id;
        size_t size;
        const void *code;
    } module = {1, sizeof cubin, &cubin};
    if (fake_tracer.resource)
        fake_tracer.resource(6, &module);
}

/* What the product's two PTX kernels do. */
struct piece {
    char *live, *kept;
    uint32_t bytes, differs;
};

static bool copy(void **parameters, unsigned blocks)
{
    bool backwards = *(uint32_t *)parameters[1];
    for (struct piece *piece = *(void **)parameters[0]; blocks--; piece++)
        memcpy(backwards ? piece->live : piece->kept, backwards ? piece->kept : piece->live,
               piece->bytes);
    return true;
}

static bool compare(void **parameters, unsigned blocks)
{
    for (struct piece *piece = *(void **)parameters[0]; blocks--; piece++)
        piece->differs |= memcmp(piece->live, piece->kept, piece->bytes) != 0;
    return true;
}

int cuModuleGetFunction(const struct fake_kernel **kernel, void *module, const char *name)
{
    static const struct fake_kernel kernels[] = {{"kerjoule_copy", copy, 300000, 90, 2, false},
                                                 {"kerjoule_compare", compare, 1000, 0, 2, false}};
    *kernel = &kernels[strcmp(name, kernels[0].name) != 0];
    return !module;
}

int cuModuleGetGlobal_v2(void **address, size_t *size, void *module, const char *name)
{
    *address = &fake_variable;
    *size = sizeof fake_variable;
    return !module || strcmp(name, "tally") != 0;
}

int cuFuncGetParamInfo(const struct fake_kernel *kernel, size_t index, size_t *offset, size_t *size)
{
    *size = 8;
    *offset = 8 * index;
    return index >= kernel->parameter_count;
}

// clang-format off
int cuModuleLoadData(void **module) { *module = &cubin; return 0; }
int cuFuncGetModule(void **module) { *module = &cubin; return 0; }
int cuModuleUnload(void) { return 0; }
int cuKernelGetFunction(void) { return 400; }
// clang-format on
