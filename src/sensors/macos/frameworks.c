#include "sensors/macos/frameworks.h"

#include "os/os.h"

#include <string.h>

#define FRAMEWORK(name) "/System/Library/Frameworks/" name ".framework/" name
#define FIND(result, name, ...) &&(apple->name = kj_library_symbol(library, #name))

bool kj_apple_load(struct kj_apple *apple)
{
    void *library = kj_library_open(FRAMEWORK("CoreFoundation"));
    if (!(library KJ_CORE_FOUNDATION(FIND)))
        return false;
    apple->array_callbacks = kj_library_symbol(library, "kCFTypeArrayCallBacks");
    library = kj_library_open(FRAMEWORK("IOKit"));
    return apple->array_callbacks && library KJ_IOKIT(FIND);
}

bool kj_apple_load_ioreport(struct kj_apple *apple)
{
    void *library = kj_library_open("/usr/lib/libIOReport.dylib");
    return library KJ_IOREPORT(FIND);
}

kj_cf kj_cf_string(const struct kj_apple *apple, const char *text)
{
    return text ? apple->CFStringCreateWithCString(NULL, text, KJ_CF_UTF8) : NULL;
}

void kj_cf_release(const struct kj_apple *apple, kj_cf object)
{
    if (object)
        apple->CFRelease(object);
}

void kj_cf_text(const struct kj_apple *apple, kj_cf string, char *text, size_t size)
{
    if (!string || !apple->CFStringGetCString(string, text, (long)size, KJ_CF_UTF8))
        *text = '\0';
}

kj_cf kj_cf_get(const struct kj_apple *apple, kj_cf dictionary, const char *key)
{
    kj_cf string = kj_cf_string(apple, key);
    kj_cf value = dictionary && string ? apple->CFDictionaryGetValue(dictionary, string) : NULL;
    kj_cf_release(apple, string);
    return value;
}

size_t kj_cf_bytes(const struct kj_apple *apple, kj_cf data, void *bytes, size_t capacity)
{
    if (!data || apple->CFGetTypeID(data) != apple->CFDataGetTypeID())
        return 0;
    size_t size = (size_t)apple->CFDataGetLength(data);
    size = size < capacity ? size : capacity;
    if (size)
        memcpy(bytes, apple->CFDataGetBytePtr(data), size);
    return size;
}

uint32_t kj_io_service(const struct kj_apple *apple, const char *class_name, const char *name)
{
    uint32_t services = 0, service;
    if (apple->IOServiceGetMatchingServices(0, apple->IOServiceMatching(class_name), &services) ||
        !services)
        return 0;
    while ((service = apple->IOIteratorNext(services))) {
        char own[KJ_IO_NAME_SIZE];
        if (!name || (apple->IORegistryEntryGetName(service, own) == 0 && strcmp(own, name) == 0))
            break;
        apple->IOObjectRelease(service);
    }
    apple->IOObjectRelease(services);
    return service;
}

/* The registry tells the truth under Rosetta too. */
bool kj_is_apple_silicon(const struct kj_apple *apple)
{
    uint32_t device = kj_io_service(apple, "AppleARMIODevice", NULL);
    if (device)
        apple->IOObjectRelease(device);
    return device != 0;
}
