/* The parts of CUPTI that we use. They are the same from CUDA 11.6 to 13. */
#pragma once

#include "os/error.h"

#include <stddef.h>
#include <stdint.h>

enum { KJ_CUPTI_IN_USE = 39 };
enum { KJ_CUPTI_FLUSH_FINISHED, KJ_CUPTI_FLUSH_ALL };
enum { KJ_CUPTI_DRIVER_CALLS = 1, KJ_CUPTI_RESOURCES = 3 };
enum { KJ_CUPTI_CONTEXT_CREATED = 1, KJ_CUPTI_CONTEXT_ENDING = 2, KJ_CUPTI_MODULE_LOADED = 6 };
enum { KJ_CUPTI_ENTER, KJ_CUPTI_EXIT };

enum kj_cupti_kind {
    KJ_CUPTI_COPY = 1,
    KJ_CUPTI_FILL = 2,
    KJ_CUPTI_DEVICE = 8,
    KJ_CUPTI_KERNEL = 10, /* CONCURRENT_KERNEL; the plain kind would serialise them */
    KJ_CUPTI_PEER_COPY = 22,
};

/* Records go on beyond these fields, by an amount that depends on the version. */
struct kj_cupti_kernel {
    uint32_t kind, unused[3];
    uint64_t start, end, completed;
    uint32_t device, context, stream;
    uint32_t grid[3], block[3], memory[4];
    uint32_t correlation;
    int64_t grid_id;
    const char *name;
};

/* A copy or a fill. */
struct kj_cupti_transfer {
    uint32_t kind;
    uint8_t direction, unused[3];
    uint64_t bytes, start, end;
    uint32_t device, context, stream;
    uint32_t correlation;
};

struct kj_cupti_peer_copy {
    struct kj_cupti_transfer transfer; /* but for its correlation */
    uint32_t ends[3];
    uint32_t correlation;
};

struct kj_cupti_call {
    uint32_t site;
    const char *function;
    const void *arguments;
    const int *result; /* on exit */
    const char *symbol;
    void *context;
    uint32_t context_id;
    uint64_t *scratch;
    uint32_t correlation;
};

struct kj_cupti_resource {
    void *context, *stream;
    const void *details;
};

struct kj_cupti_module {
    uint32_t id;
    size_t size;
    const char *code;
};

typedef void kj_cupti_callback(void *unused, uint32_t domain, uint32_t id, const void *data);
typedef void kj_cupti_lend(uint8_t **buffer, size_t *size, size_t *record_limit);
typedef void kj_cupti_take_back(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                size_t used);

/* Each is named as in CUPTI, less the prefix, and returns 0 on success. */
#define KJ_CUPTI_FUNCTIONS(F)                                                                      \
    F(Subscribe, (void **, kj_cupti_callback *, void *))                                           \
    F(Unsubscribe, (void *))                                                                       \
    F(EnableCallback, (uint32_t, void *, uint32_t, uint32_t))                                      \
    F(GetCallbackName, (uint32_t, uint32_t, const char **))                                        \
    F(GetResultString, (int, const char **))                                                       \
    F(GetDeviceId, (void *, uint32_t *))                                                           \
    F(GetStreamIdEx, (void *, void *, uint8_t, uint32_t *))                                        \
    F(GetTimestamp, (uint64_t *))                                                                  \
    F(ActivityRegisterTimestampCallback, (uint64_t(*)(void)))                                      \
    F(ActivityRegisterCallbacks, (kj_cupti_lend *, kj_cupti_take_back *))                          \
    F(ActivityEnable, (enum kj_cupti_kind))                                                        \
    F(ActivityFlushAll, (uint32_t))                                                                \
    F(ActivityGetNextRecord, (uint8_t *, size_t, uint32_t **))                                     \
    F(ActivityGetNumDroppedRecords, (void *, uint32_t, size_t *))

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KJ_FUNCTION_FIELD(name, parameters) int(*name) parameters;

extern struct kj_cupti {
    KJ_CUPTI_FUNCTIONS(KJ_FUNCTION_FIELD)
    int (*ActivityEnableAndDump)(enum kj_cupti_kind); /* NULL in older releases */
    void *subscriber;
} kj_cupti;

/* Names a copy of CUPTI to use in place of the one that would be found. */
#define KJ_CUPTI_VARIABLE "KERJOULE_CUPTI"

/* Loads the CUPTI that the program has or would load, or else any that suits the driver. */
bool kj_cupti_load(int driver_version, struct kj_error *error);

/* Asks for a callback around each driver call whose name passes the test. */
void kj_cupti_watch_calls(bool (*is_wanted)(uint32_t id, const char *name));

enum { KJ_CUPTI_CALL_IDS = 2048 }; /* CUDA 13 has about 830 */
