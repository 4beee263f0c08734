/* A program that does not link OpenCL. It opens a module by name, on its own as Python does and
 * through its RUNPATH, and passes the other words to it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words)
{
    void *module = count > 1 ? dlopen(words[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!module)
        return 2;
    return ((int (*)(char **))dlsym(module, "run_words"))(words + 2);
}
