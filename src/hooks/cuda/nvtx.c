/* NVTX ranges as regions. Each library that uses NVTX has a table of functions for us to fill. */
#include "hooks/cuda/hook.h"
#include "hooks/cuda/issues.h"
#include "hooks/cuda/output.h"
#include "hooks/hash.h"
#include "os/memory.h"

#include <search.h>
#include <stdlib.h>
#include <wchar.h>

enum { MAX_DEPTH = 128, MAX_STARTED = 4096, MAX_WIDE_NAME = 256 };
enum { DEFAULT_DOMAIN = 0, IGNORED_DOMAIN = 2 }; /* the others are odd */

struct attributes {
    uint32_t unused[8];
    enum { NO_MESSAGE, NARROW, WIDE, REGISTERED } message_type;
    const void *message;
};

struct range {
    uintptr_t domain;
    uint32_t name, thread;
    int64_t begin_ns;
};

static _Thread_local struct {
    struct range ranges[MAX_DEPTH];
    int depth;
} pushed;

/* Ranges that may overlap, and end on any thread. A free one has no name. */
static struct range started[MAX_STARTED];
static size_t next_started;

static void report_excess(void)
{
    static _Atomic bool said;
    if (!said)
        kj_cuda_note("NVTX ranges nested over %d deep, or beyond %d open at once, are left out. "
                     "Check that each range of %s is ended.",
                     MAX_DEPTH, MAX_STARTED, kj_program_name());
    said = true;
}

static struct range begin(uintptr_t domain, const char *name)
{
    kj_issues_want();
    kj_cuda_lock();
    uint32_t id = kj_cuda_is_open() ? kj_cuda_region_name_id(name ? name : "unnamed") : 0;
    kj_cuda_unlock();
    return (struct range){domain, id, kj_cuda_thread(), kj_now_ns()};
}

static void end(struct range range)
{
    struct kj_region_record region = {
        range.name, range.thread, range.begin_ns, kj_now_ns() - range.begin_ns, {0, 0, 0}};
    if (kj_cuda_id_holds(range.name))
        kj_cuda_put(KJ_RECORD_REGION, &region);
}

/* The program's locale may have no way to write the name, which then stays unnamed. */
static const char *narrow(const wchar_t *name, char text[MAX_WIDE_NAME])
{
    return name && snprintf(text, MAX_WIDE_NAME, "%ls", name) >= 0 ? text : NULL;
}

static const char *message_of(const struct attributes *attributes, char text[MAX_WIDE_NAME])
{
    if (!attributes || attributes->message_type == NO_MESSAGE)
        return NULL;
    return attributes->message_type == WIDE ? narrow(attributes->message, text)
                                            : attributes->message;
}

static int push(uintptr_t domain, const char *name)
{
    if (domain == IGNORED_DOMAIN)
        return 0;
    if (pushed.depth < MAX_DEPTH)
        pushed.ranges[pushed.depth] = begin(domain, name);
    else
        report_excess();
    return pushed.depth++;
}

/* Each domain nests on its own. */
static int pop_in(uintptr_t domain)
{
    if (domain == IGNORED_DOMAIN)
        return 0;
    if (pushed.depth > MAX_DEPTH)
        return --pushed.depth;
    for (int level = pushed.depth - 1; level >= 0; level--) {
        struct range *range = &pushed.ranges[level];
        if (range->domain == domain) {
            end(*range);
            memmove(range, range + 1, (size_t)(--pushed.depth - level) * sizeof *range);
            return level;
        }
    }
    return -1;
}

static uint64_t start(uintptr_t domain, const char *name)
{
    if (domain == IGNORED_DOMAIN)
        return 0;
    struct range range = begin(domain, name);
    uint64_t id = 0;
    kj_cuda_lock();
    for (int tries = 0; tries < MAX_STARTED && !id; tries++) {
        size_t slot = next_started++ % MAX_STARTED;
        if (!started[slot].name) {
            started[slot] = range;
            id = slot + 1;
        }
    }
    kj_cuda_unlock();
    if (!id)
        report_excess();
    return id;
}

static void stop(uint64_t id)
{
    if (id == 0 || id > MAX_STARTED)
        return;
    kj_cuda_lock();
    struct range range = started[id - 1];
    started[id - 1].name = 0;
    kj_cuda_unlock();
    end(range);
}

/* NVIDIA's libraries mark their own calls, which are not the user's regions. */
static uintptr_t create_domain(const char *name)
{
    static const char *const libraries[] = {"NCCL",  "CCCL",     "cuBLAS", "cuBLASLt",
                                            "cuDNN", "cuSPARSE", "cuFile", "NVSHMEM"};
    for (size_t i = 0; name && i < KJ_COUNT(libraries); i++)
        if (strcmp(name, libraries[i]) == 0)
            return IGNORED_DOMAIN;
    return (uintptr_t)kj_hash_text(name ? name : "") | 1;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* NVTX has no call that gives a registered text back, so each is kept once, for good. */
static char *register_text(uintptr_t domain, const char *text)
{
    static void *texts;
    char *copy = text && domain != IGNORED_DOMAIN ? strdup(text) : NULL;
    if (!copy)
        return NULL;
    kj_cuda_lock();
    char **entry = tsearch(copy, &texts, by_text), *kept = entry ? *entry : NULL;
    kj_cuda_unlock();
    if (kept != copy)
        free(copy);
    return kept;
}

#define SCRATCH ((char[MAX_WIDE_NAME]){0})

// clang-format off
static int push_in(uintptr_t domain, const void *of) { return push(domain, message_of(of, SCRATCH)); }
static int push_event(const void *of) { return push_in(DEFAULT_DOMAIN, of); }
static int push_narrow(const char *name) { return push(DEFAULT_DOMAIN, name); }
static int push_wide(const wchar_t *name) { return push_narrow(narrow(name, SCRATCH)); }
static int pop(void) { return pop_in(DEFAULT_DOMAIN); }
static uint64_t start_in(uintptr_t domain, const void *of) { return start(domain, message_of(of, SCRATCH)); }
static uint64_t start_event(const void *of) { return start_in(DEFAULT_DOMAIN, of); }
static uint64_t start_narrow(const char *name) { return start(DEFAULT_DOMAIN, name); }
static uint64_t start_wide(const wchar_t *name) { return start_narrow(narrow(name, SCRATCH)); }
static void stop_in(uintptr_t domain, uint64_t id) { (void)domain; stop(id); }
static uintptr_t create_wide_domain(const wchar_t *name) { return create_domain(narrow(name, SCRATCH)); }
static char *register_wide(uintptr_t domain, const wchar_t *text) { return register_text(domain, narrow(text, SCRATCH)); }
// clang-format on

enum { CALLBACK_TABLE = 1, CORE_MODULE = 1, DOMAIN_MODULE = 5 };

static const struct {
    int module;
    unsigned slot;
    void *function;
} handlers[] = {
    {CORE_MODULE, 4, start_event},      {CORE_MODULE, 5, start_narrow},
    {CORE_MODULE, 6, start_wide},       {CORE_MODULE, 7, stop},
    {CORE_MODULE, 8, push_event},       {CORE_MODULE, 9, push_narrow},
    {CORE_MODULE, 10, push_wide},       {CORE_MODULE, 11, pop},
    {DOMAIN_MODULE, 2, start_in},       {DOMAIN_MODULE, 3, stop_in},
    {DOMAIN_MODULE, 4, push_in},        {DOMAIN_MODULE, 5, pop_in},
    {DOMAIN_MODULE, 10, register_text}, {DOMAIN_MODULE, 11, register_wide},
    {DOMAIN_MODULE, 12, create_domain}, {DOMAIN_MODULE, 13, create_wide_domain},
};

struct callback_table {
    size_t size;
    int (*get_slots)(int module, void ****slots, unsigned *last);
};

KJ_EXPORT int InitializeInjectionNvtx2(const struct callback_table *(*get_table)(uint32_t))
{
    const struct callback_table *table = get_table(CALLBACK_TABLE);
    if (!table || !kj_cuda_hook_start())
        return 0;
    for (size_t i = 0; i < KJ_COUNT(handlers); i++) {
        void ***slots;
        unsigned last;
        if (table->get_slots(handlers[i].module, &slots, &last) && handlers[i].slot <= last &&
            slots[handlers[i].slot])
            *slots[handlers[i].slot] = handlers[i].function;
    }
    return 1;
}
