/* MinGW's header, with paths in UTF-8. */
#pragma once
#pragma GCC system_header

#include_next <sys/stat.h>

int kj_stat(const char *path, struct stat *status);
int kj_mkdir(const char *path);
#define mkdir(path, mode) kj_mkdir(path)
#define _stat64(path, status) kj_stat(path, status)
