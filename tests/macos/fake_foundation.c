/* Core Foundation's objects, counted as it counts them, so that the sanitizers see mistakes. */
#include "macos/fake_mac.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

enum type { STRING, DATA, ARRAY, DICTIONARY };

struct object {
    enum type type;
    int references;
    void *bytes;
    kj_cf *items; /* a dictionary's keys and values take turns, and the last pair wins */
    size_t count;
};

__attribute__((visibility("default"))) const char kCFTypeArrayCallBacks = 0;

static struct object *as(enum type type, kj_cf any)
{
    if (CFGetTypeID(any) != type)
        abort();
    return (struct object *)any;
}

static kj_cf create(enum type type, const void *bytes, size_t size)
{
    struct object *object = KJ_NEW(struct object, 1);
    *object = (struct object){type, 1, memcpy(kj_allocate(size, 1), bytes, size), NULL, size};
    return object;
}

kj_cf fake_string(const char *text)
{
    return create(STRING, text, strlen(text) + 1);
}

kj_cf fake_data(const void *bytes, size_t size)
{
    return create(DATA, bytes, size);
}

kj_cf fake_dictionary(void)
{
    return create(DICTIONARY, "", 0);
}

const void *fake_bytes(kj_cf string_or_data)
{
    return ((const struct object *)string_or_data)->bytes;
}

void fake_append(kj_cf array, kj_cf value)
{
    struct object *object = (struct object *)array;
    *KJ_APPEND(object->items, object->count) = value;
}

void fake_set(kj_cf dictionary, const char *key, kj_cf value)
{
    fake_append(as(DICTIONARY, dictionary), fake_string(key));
    fake_append(dictionary, value);
}

kj_cf fake_get(kj_cf dictionary, const char *key)
{
    const struct object *object = as(DICTIONARY, dictionary);
    for (size_t i = object->count; i; i -= 2)
        if (strcmp(fake_bytes(object->items[i - 2]), key) == 0)
            return object->items[i - 1];
    return NULL;
}

static kj_cf retain(kj_cf any)
{
    ((struct object *)any)->references++;
    return any;
}

void CFRelease(kj_cf any)
{
    struct object *object = (struct object *)any;
    if (--object->references)
        return;
    for (size_t i = 0; object->items && i < object->count; i++)
        CFRelease(object->items[i]);
    free(object->items);
    free(object->bytes);
    free(object);
}

unsigned long CFGetTypeID(kj_cf any)
{
    return ((const struct object *)any)->type;
}

kj_cf CFStringCreateWithCString(kj_cf allocator, const char *text, uint32_t encoding)
{
    return fake_string(text);
}

unsigned char CFStringGetCString(kj_cf string, char *text, long size, uint32_t encoding)
{
    return snprintf(text, (size_t)size, "%s", (char *)as(STRING, string)->bytes) < size;
}

unsigned long CFDataGetTypeID(void)
{
    return DATA;
}

long CFDataGetLength(kj_cf data)
{
    return (long)as(DATA, data)->count;
}

const uint8_t *CFDataGetBytePtr(kj_cf data)
{
    return as(DATA, data)->bytes;
}

kj_cf CFArrayCreateMutable(kj_cf allocator, long capacity, const void *callbacks)
{
    return create(ARRAY, "", 0);
}

void CFArrayAppendValue(kj_cf array, kj_cf value)
{
    fake_append(as(ARRAY, array), retain(value));
}

long CFArrayGetCount(kj_cf array)
{
    return (long)as(ARRAY, array)->count;
}

kj_cf CFArrayGetValueAtIndex(kj_cf array, long index)
{
    return as(ARRAY, array)->items[index];
}

kj_cf CFDictionaryCreateMutableCopy(kj_cf allocator, long capacity, kj_cf dictionary)
{
    const struct object *original = as(DICTIONARY, dictionary);
    kj_cf copy = fake_dictionary();
    for (size_t i = 0; i < original->count; i++)
        fake_append(copy, retain(original->items[i]));
    return copy;
}

kj_cf CFDictionaryGetValue(kj_cf dictionary, kj_cf key)
{
    return fake_get(dictionary, as(STRING, key)->bytes);
}

void CFDictionarySetValue(kj_cf dictionary, kj_cf key, kj_cf value)
{
    fake_set(dictionary, as(STRING, key)->bytes, retain(value));
}
