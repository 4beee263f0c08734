#pragma once

#ifdef _WIN32
#define KJ_NO_FILE "NUL"
#else
#define KJ_NO_FILE "/dev/null"
#endif

/* Makes the missing folders above a file. A failure shows when the file is created. */
void kj_make_folders_for(const char *path);
