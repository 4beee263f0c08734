/* The parts of Core Foundation, IOKit and IOReport that are used. IOReport has no public header. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Any Core Foundation object. What a Create or a Copy gives must be released; a Get only lends. */
typedef const void *kj_cf;

enum { KJ_CF_UTF8 = 0x08000100, KJ_IO_NAME_SIZE = 128 };

/* clang-format off */

/* X(result, name, parameters...) */
#define KJ_CORE_FOUNDATION(X) \
    X(void, CFRelease, kj_cf) \
    X(unsigned long, CFGetTypeID, kj_cf) \
    X(kj_cf, CFStringCreateWithCString, kj_cf allocator, const char *text, uint32_t encoding) \
    X(unsigned char, CFStringGetCString, kj_cf, char *text, long size, uint32_t encoding) \
    X(unsigned long, CFDataGetTypeID, void) \
    X(long, CFDataGetLength, kj_cf) \
    X(const uint8_t *, CFDataGetBytePtr, kj_cf) \
    X(kj_cf, CFArrayCreateMutable, kj_cf allocator, long capacity, const void *callbacks) \
    X(void, CFArrayAppendValue, kj_cf, kj_cf value) \
    X(long, CFArrayGetCount, kj_cf) \
    X(kj_cf, CFArrayGetValueAtIndex, kj_cf, long index) \
    X(kj_cf, CFDictionaryCreateMutableCopy, kj_cf allocator, long capacity, kj_cf) \
    X(kj_cf, CFDictionaryGetValue, kj_cf, kj_cf key) \
    X(void, CFDictionarySetValue, kj_cf, kj_cf key, kj_cf value)

#define KJ_IOKIT(X) \
    X(kj_cf, IOServiceMatching, const char *class_name) \
    X(int, IOServiceGetMatchingServices, uint32_t port, kj_cf consumed, uint32_t *iterator) \
    X(uint32_t, IOIteratorNext, uint32_t iterator) \
    X(int, IOObjectRelease, uint32_t object) \
    X(int, IORegistryEntryGetName, uint32_t entry, char *name) \
    X(kj_cf, IORegistryEntryCreateCFProperty, uint32_t entry, kj_cf key, kj_cf allocator, uint32_t options) \
    X(int, IOServiceOpen, uint32_t service, uint32_t task, uint32_t type, uint32_t *connection) \
    X(int, IOServiceClose, uint32_t connection) \
    X(int, IOConnectCallStructMethod, uint32_t connection, uint32_t selector, const void *in, \
      size_t in_size, void *out, size_t *out_size)

#define KJ_IOREPORT(X) \
    X(kj_cf, IOReportCopyChannelsInGroup, kj_cf group, kj_cf subgroup, uint64_t, uint64_t, uint64_t) \
    X(kj_cf, IOReportCreateSubscription, kj_cf allocator, kj_cf channels, kj_cf *granted, uint64_t, kj_cf) \
    X(kj_cf, IOReportCreateSamples, kj_cf subscription, kj_cf channels, kj_cf) \
    X(kj_cf, IOReportChannelGetChannelName, kj_cf item) \
    X(kj_cf, IOReportChannelGetUnitLabel, kj_cf item) \
    X(int64_t, IOReportSimpleGetIntegerValue, kj_cf item, int32_t *) \
    X(int32_t, IOReportStateGetCount, kj_cf item) \
    X(kj_cf, IOReportStateGetNameForIndex, kj_cf item, int32_t index) \
    X(int64_t, IOReportStateGetResidency, kj_cf item, int32_t index)

#define KJ_APPLE_FIELD(result, name, ...) result (*(name))(__VA_ARGS__);

struct kj_apple {
    KJ_CORE_FOUNDATION(KJ_APPLE_FIELD)
    KJ_IOKIT(KJ_APPLE_FIELD)
    KJ_IOREPORT(KJ_APPLE_FIELD)
    const void *array_callbacks;
};

/* clang-format on */

/* Core Foundation and IOKit; then IOReport. */
bool kj_apple_load(struct kj_apple *apple);
bool kj_apple_load_ioreport(struct kj_apple *apple);

/* These take NULL for an object that is missing. */
kj_cf kj_cf_string(const struct kj_apple *apple, const char *text);
void kj_cf_release(const struct kj_apple *apple, kj_cf object);
void kj_cf_text(const struct kj_apple *apple, kj_cf string, char *text, size_t size);
kj_cf kj_cf_get(const struct kj_apple *apple, kj_cf dictionary, const char *key);
/* Copies as many of a CFData's bytes as fit, and returns how many; 0 for any other object. */
size_t kj_cf_bytes(const struct kj_apple *apple, kj_cf data, void *bytes, size_t capacity);

/* The first service of a class, with this name unless that is NULL; or 0. Release it with
 * IOObjectRelease. */
uint32_t kj_io_service(const struct kj_apple *apple, const char *class_name, const char *name);
bool kj_is_apple_silicon(const struct kj_apple *apple);
