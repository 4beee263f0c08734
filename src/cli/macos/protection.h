/* Why macOS would keep an inserted library out of a program. It compiles on any system. */
#pragma once

#include <stdbool.h>

/* A sentence with the cause and the next step, or NULL if nothing is in the way; release with
 * free. `is_restricted` says whether System Integrity Protection covers a file. */
char *kj_hook_obstacle(const char *path, bool (*is_restricted)(const char *path));
