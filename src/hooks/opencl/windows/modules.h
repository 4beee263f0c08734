/* The tables by which loaded programs and libraries find each other's functions. */
#pragma once

#include "os/windows/native.h"

/* Unlike GetProcAddress, it never starts a library that is still being loaded. */
void *kj_module_export(void *module, const char *name);

/* Gives the function that callers should get instead of `address`, or that same one. */
typedef void *kj_substitute(const char *name, void *address);

/* Passes each function that a module imports by name through `substitute`. */
void kj_redirect_imports(HMODULE module, kj_substitute *substitute);

/* Visits every module, and later ones as they are loaded. Call it from DllMain. */
void kj_follow_modules(void (*visit)(HMODULE module));
