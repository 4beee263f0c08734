/* The shared libraries that this process has loaded. */
#pragma once

/* The first result that is not NULL. `look` may load libraries itself. */
void *kj_search_loaded_libraries(void *(*look)(const char *path, void *context), void *context);
