/* Carries out its arguments in order:
 *   launch N, plugin N   N rounds of kernels, from here or from a library that is loaded then
 *   begin NAME, end      a region
 *   unseen LINE          runs a child in a way that the hook does not see
 *   children N LINE      runs that many at once
 *   interrupted          prints @, and waits for Ctrl-C
 *   meter WATTS          prints that again and again
 *   terminate            ends without exit handlers
 *   exit STATUS
 *   echo WORD...         prints each in a line, and then copies standard input */
#include "hooks/opencl/windows/modules.h"
#include "launching.h"

#include <kerjoule.h>

static void run_children(__typeof__(CreateProcessW) *create, const char *line, long count)
{
    PROCESS_INFORMATION children[100];
    for (long i = 0; i < count; i++)
        if (!create(NULL, kj_wide(line).text, NULL, NULL, FALSE, 0, NULL, NULL,
                    &(STARTUPINFOW){.cb = sizeof(STARTUPINFOW)}, &children[i]))
            abort();
    for (long i = 0; i < count; i++)
        WaitForSingleObject(children[i].hProcess, INFINITE);
}

static void echo(char **words)
{
    for (; *words; words++)
        puts(*words);
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    exit(0);
}

#define IS(word) (strcmp(verb, word) == 0)
#define NUMBER() strtol(*++argv, NULL, 0)

int main(KJ_UNUSED int argc, char **argv)
{
    for (const char *verb; (verb = *++argv);) {
        if (IS("launch")) {
            launch(NUMBER());
        } else if (IS("plugin")) {
            ((__typeof__(launch) *)kj_module_export(LoadLibraryA("plugin.dll"), "launch"))(
                NUMBER());
        } else if (IS("begin")) {
            kj_begin(*++argv);
        } else if (IS("end")) {
            kj_end();
        } else if (IS("unseen")) {
            run_children(kj_module_export(GetModuleHandleA("kernel32"), "CreateProcessW"), *++argv,
                         1);
        } else if (IS("children")) {
            long count = NUMBER();
            run_children(CreateProcessW, *++argv, count);
        } else if (IS("interrupted")) {
            puts("@");
            fflush(stdout);
            Sleep(60000);
        } else if (IS("meter")) {
            for (; printf("%s W\r\n", argv[1]) > 0 && fflush(stdout) == 0; Sleep(20))
                continue;
        } else if (IS("terminate")) {
            TerminateProcess(GetCurrentProcess(), 0);
        } else if (IS("exit")) {
            return NUMBER();
        } else {
            echo(argv + 1);
        }
    }
    return 0;
}
