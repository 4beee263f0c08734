/* Kernel names that people can read. */
#pragma once

#include "analysis/result.h"

/* A copy of the symbol if it is not a mangled one. Release with free. */
char *kj_demangle(const char *symbol);

/* Gives each kernel its short_name: the function's own name, and for a template the word of its
 * arguments that is rarest among the kernels. */
void kj_shorten_names(struct kj_kernel_row *kernels, size_t count);
