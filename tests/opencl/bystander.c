/* A module that never uses OpenCL, and prints what its look-ups find. */
#include <dlfcn.h>
#include <stdio.h>

static void show(const char *where, void *library, const char *name)
{
    Dl_info found = {.dli_fname = "nothing"};
    void *address = dlsym(library, name);
    int failed = dlerror() != NULL;
    if (address)
        dladdr(address, &found);
    printf("%s %s: %s, error %d\n", where, name, found.dli_fname, failed);
}

__attribute__((visibility("default"))) int run_words(char **words)
{
    for (; *words; words++) {
        show("default", RTLD_DEFAULT, *words);
        show("next", RTLD_NEXT, *words);
        show("program", dlopen(NULL, RTLD_LAZY), *words);
    }
    return 0;
}
