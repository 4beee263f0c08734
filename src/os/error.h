/* Failures travel up as a sentence for the user: what was wrong, where, and what to do. */
#pragma once

#include <stdbool.h>

#ifndef KJ_PRINTF_STYLE
#define KJ_PRINTF_STYLE printf
#endif
#define KJ_PRINTF(at) __attribute__((format(KJ_PRINTF_STYLE, at, (at) + 1)))

struct kj_error {
    char text[1024];
};

void kj_set_error(struct kj_error *error, const char *format, ...) KJ_PRINTF(2);

/* Sets the error and is false, for `return KJ_FAIL(error, ...)`. */
#define KJ_FAIL(error, ...) (kj_set_error(error, __VA_ARGS__), false)
