/* Starts main as other systems do: with UTF-8 arguments, binary streams, and a terminal that takes
 * UTF-8 and escape sequences. Programs get this by linking with -municode. */
#include "os/memory.h"
#include "os/windows/native.h"

#include <fcntl.h>
#include <io.h>

int main(int argc, char **argv);

static const DWORD outputs[] = {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
static DWORD modes[KJ_COUNT(outputs)];
static UINT code_page;

void kj_console_claim(void)
{
    code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    for (size_t i = 0; i < KJ_COUNT(outputs); i++)
        if (GetConsoleMode(GetStdHandle(outputs[i]), &modes[i]))
            SetConsoleMode(GetStdHandle(outputs[i]), modes[i] | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void kj_console_release(void)
{
    fflush(NULL);
    SetConsoleOutputCP(code_page);
    for (size_t i = KJ_COUNT(outputs); i--;)
        SetConsoleMode(GetStdHandle(outputs[i]), modes[i]);
}

int __real___mingw_vfprintf(FILE *out, const char *format, va_list arguments);

/* MinGW prints byte by byte, which on a console is slow and tears characters apart. */
int __wrap___mingw_vfprintf(FILE *out, const char *format, va_list arguments)
{
    if ((out != stdout && out != stderr) || !_isatty(fileno(out)))
        return __real___mingw_vfprintf(out, format, arguments);
    char *text = kj_format_list(format, arguments);
    fflush(out);
    int size = _write(fileno(out), text, (unsigned)strlen(text));
    free(text);
    return size;
}

int wmain(int argc, wchar_t **wide)
{
    static char **argv;
    argv = KJ_NEW(char *, argc + 1);
    for (int i = 0; i < argc; i++) {
        size_t size = 3 * wcslen(wide[i]) + 1;
        kj_narrow(wide[i], argv[i] = KJ_NEW(char, size), size);
    }
    for (int stream = 0; stream < 3; stream++)
        _setmode(stream, _O_BINARY);
    kj_console_claim();
    atexit(kj_console_release);
    return main(argc, argv);
}
