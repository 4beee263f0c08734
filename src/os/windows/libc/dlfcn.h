/* The part of POSIX's header that portable code uses. */
#pragma once

#include "os/os.h"

#define RTLD_DEFAULT NULL
#define dlsym kj_library_symbol

typedef struct {
    char dli_fname[1024];
} Dl_info;

int dladdr(const void *address, Dl_info *library);
