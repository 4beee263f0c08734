/* The build puts this before every file, so that portable code finds the C library that it finds
 * elsewhere: paths and variables in UTF-8, binary files, and a few POSIX functions. */
#pragma once

#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define KJ_PRINTF_STYLE __MINGW_PRINTF_FORMAT

FILE *kj_fopen(const char *path, const char *mode);
char *realpath(const char *path, char *resolved);
char *kj_dirname(char *path);
char *kj_getenv(const char *name);
int setenv(const char *name, const char *value, int overwrite);
#define fopen kj_fopen
#define dirname kj_dirname
#define getenv kj_getenv

char *strsep(char **rest, const char *separators);
char *strcasestr(const char *text, const char *part);
/* A character beyond 16 bits gives a wide, printable one in its place. */
size_t kj_mbrtowc(wchar_t *character, const char *text, size_t size, mbstate_t *unused);
int kj_iswprint(wint_t character);
int wcwidth(wchar_t character);
#undef iswprint
#define mbrtowc kj_mbrtowc
#define iswprint kj_iswprint

/* Windows ends a process's other threads before it calls the destructors of its libraries. There,
 * a lock that such a thread held counts as free. */
int kj_mutex_lock(pthread_mutex_t *mutex);
#define pthread_mutex_lock kj_mutex_lock

#undef pthread_atfork
#define pthread_atfork(before, in_parent, in_child)                                                \
    ((void)(before), (void)(in_parent), (void)(in_child))
