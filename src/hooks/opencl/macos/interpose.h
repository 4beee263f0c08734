#pragma once

/* Has dyld send every other library's calls and look-ups of `original` to `replacement`. Calls
 * from the hook itself still reach the original. */
#define KJ_INTERPOSE(replacement, original)                                                        \
    __attribute__((used, section("__DATA,__interpose"))) static const struct {                     \
        __typeof__(original) *to, *from;                                                           \
    } interpose_##original = {replacement, original};
