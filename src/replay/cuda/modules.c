#include "replay/cuda/modules.h"

#include "hooks/cuda/text.h"
#include "hooks/hash.h"
#include "replay/list.h"

#include <elf.h>
#include <pthread.h>

struct kernel {
    uint64_t name;
    const char *hazard;
};

/* Entries are only ever added, at the front. */
static struct module {
    struct module *next;
    struct kernel *kernels;
    size_t kernel_count;
    char **variables;
    size_t variable_count;
} * _Atomic modules;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The bytes may be at any alignment, so each header is copied out. */
struct cubin {
    const char *bytes;
    size_t size;
    Elf64_Ehdr header;
    Elf64_Shdr symbols;
};

static bool read_at(const struct cubin *cubin, uint64_t offset, void *into, size_t size)
{
    bool inside = offset <= cubin->size && size <= cubin->size - offset;
    if (inside)
        memcpy(into, cubin->bytes + offset, size);
    return inside;
}

static Elf64_Shdr section_at(const struct cubin *cubin, size_t index)
{
    Elf64_Shdr section = {0};
    if (index < cubin->header.e_shnum)
        read_at(cubin, cubin->header.e_shoff + index * sizeof section, &section, sizeof section);
    return section;
}

static const char *text_at(const struct cubin *cubin, size_t table, uint32_t offset)
{
    uint64_t at = section_at(cubin, table).sh_offset + offset;
    return at < cubin->size && memchr(cubin->bytes + at, 0, cubin->size - at) ? cubin->bytes + at
                                                                              : "";
}

static const char *section_name(const struct cubin *cubin, size_t index)
{
    return text_at(cubin, cubin->header.e_shstrndx, section_at(cubin, index).sh_name);
}

/* NULL past the last. */
static const char *symbol_at(const struct cubin *cubin, size_t index, Elf64_Sym *symbol)
{
    if (index >= cubin->symbols.sh_size / sizeof *symbol ||
        !read_at(cubin, cubin->symbols.sh_offset + index * sizeof *symbol, symbol, sizeof *symbol))
        return NULL;
    return text_at(cubin, cubin->symbols.sh_link, symbol->st_name);
}

static const char *hazard_of_calling(const char *function)
{
    if (strcmp(function, "vprintf") == 0)
        return "it can print, and each repeat would print again";
    if (strcmp(function, "malloc") == 0 || strcmp(function, "free") == 0)
        return "it uses the device's heap, which cannot be saved";
    if (strstr(function, "cnp") || strstr(function, "cudaCDP") || strstr(function, "cudaLaunch") ||
        strstr(function, "cudaGraph"))
        return "it launches kernels of its own";
    return NULL;
}

/* A kernel's attributes each have a format, a type, and two bytes that are their value or size. */
static const char *hazard_in(const struct cubin *cubin, Elf64_Shdr attributes)
{
    enum { SIZED = 4, EXTERNAL_FUNCTIONS = 0x0f };
    struct {
        uint8_t format, type;
        uint16_t size;
    } head;
    const char *hazard = NULL;
    uint64_t at = attributes.sh_offset, end = at + attributes.sh_size;
    while (at < end && read_at(cubin, at, &head, sizeof head)) {
        uint64_t body = at + sizeof head;
        at = body + (head.format == SIZED ? head.size : 0);
        for (uint32_t index; head.type == EXTERNAL_FUNCTIONS && body < at && !hazard; body += 4) {
            Elf64_Sym symbol;
            const char *name =
                read_at(cubin, body, &index, 4) ? symbol_at(cubin, index, &symbol) : NULL;
            hazard = name ? hazard_of_calling(name) : NULL;
        }
    }
    return hazard;
}

static bool list_kernels(const struct cubin *cubin, struct module *module)
{
    static const char prefix[] = ".nv.info.";
    for (size_t i = 0; i < cubin->header.e_shnum; i++) {
        const char *name = section_name(cubin, i);
        if (!kj_starts_with(name, prefix))
            continue;
        if (!KJ_MAKE_ROOM(module->kernels, module->kernel_count))
            return false;
        module->kernels[module->kernel_count++] = (struct kernel){
            kj_hash_text(name + strlen(prefix)), hazard_in(cubin, section_at(cubin, i))};
    }
    return true;
}

static bool list_variables(const struct cubin *cubin, struct module *module)
{
    Elf64_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = symbol_at(cubin, i, &symbol)); i++) {
        bool is_literal = name[0] == '$' || kj_starts_with(name, "__unnamed_");
        if (is_literal || !symbol.st_size || ELF64_ST_TYPE(symbol.st_info) == STT_SECTION ||
            !kj_starts_with(section_name(cubin, symbol.st_shndx), ".nv.global"))
            continue;
        if (!KJ_MAKE_ROOM(module->variables, module->variable_count) ||
            !(module->variables[module->variable_count] = strdup(name)))
            return false;
        module->variable_count++;
    }
    return true;
}

void kj_modules_learn(const void *bytes, size_t size)
{
    struct cubin cubin = {.bytes = bytes, .size = size};
    if (!bytes || !read_at(&cubin, 0, &cubin.header, sizeof cubin.header) ||
        memcmp(cubin.header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    for (size_t i = 0; i < cubin.header.e_shnum && !cubin.symbols.sh_size; i++)
        if (section_at(&cubin, i).sh_type == SHT_SYMTAB)
            cubin.symbols = section_at(&cubin, i);
    struct module *module = calloc(1, sizeof *module);
    if (!module)
        return;
    if (!list_variables(&cubin, module) || !list_kernels(&cubin, module))
        module->kernel_count = 0;
    pthread_mutex_lock(&lock);
    module->next = modules;
    modules = module;
    pthread_mutex_unlock(&lock);
}

static const struct kernel *find_kernel(const struct module *module, uint64_t name)
{
    for (size_t i = 0; i < module->kernel_count; i++)
        if (module->kernels[i].name == name)
            return &module->kernels[i];
    return NULL;
}

const char *kj_modules_visit(const char *symbol, bool (*save)(void *context, const char *variable),
                             void *context)
{
    const char *refusal = "CUPTI did not show its code, so its variables cannot be saved";
    uint64_t name = kj_hash_text(symbol);
    for (const struct module *module = modules; module; module = module->next) {
        const struct kernel *kernel = find_kernel(module, name);
        if (!kernel)
            continue;
        if (kernel->hazard)
            return kernel->hazard;
        bool all_saved = true;
        for (size_t i = 0; i < module->variable_count; i++)
            all_saved &= save(context, module->variables[i]);
        if (refusal)
            refusal = all_saved ? NULL : "its module has a variable that the driver cannot locate";
    }
    return refusal;
}
