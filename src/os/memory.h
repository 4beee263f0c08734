/* Allocation for the command alone: it ends with status 2 when memory runs out. Code that is
 * loaded into a user's process must survive that, so it uses malloc and only the macros here. */
#pragma once

#include "os/error.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#define KJ_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Copies a string into a char array, cutting it to fit. */
#define KJ_SET_TEXT(array, text) snprintf(array, sizeof(array), "%s", text)

#define KJ_ALLOCATES __attribute__((returns_nonnull))

/* Zeroed; release with free. */
void *kj_allocate(size_t count, size_t size) KJ_ALLOCATES;
#define KJ_NEW(type, count) ((type *)kj_allocate(count, sizeof(type)))

char *kj_copy_text(const char *text) KJ_ALLOCATES;
char *kj_format(const char *format, ...) KJ_PRINTF(1) KJ_ALLOCATES;
char *kj_format_list(const char *format, va_list arguments) KJ_ALLOCATES;

/* Makes room for element `count` of an array that only ever grew through this call, and zeroes
 * it. The capacity is the next power of two, so it need not be stored. */
void *kj_grow(void *array, size_t count, size_t size) KJ_ALLOCATES;

/* Appends a zeroed element and yields its address. Earlier addresses go stale. */
#define KJ_APPEND(array, count)                                                                    \
    ((array) = kj_grow(array, count, sizeof *(array)), &(array)[(count)++])

/* Frees a uthash table and its entries. */
#define KJ_FREE_TABLE(table)                                                                       \
    do {                                                                                           \
        __typeof__(table) entry_ = (table), next_;                                                 \
        HASH_CLEAR(hh, table);                                                                     \
        for (; entry_; entry_ = next_) {                                                           \
            next_ = entry_->hh.next;                                                               \
            free(entry_);                                                                          \
        }                                                                                          \
    } while (0)
