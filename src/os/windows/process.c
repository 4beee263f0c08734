#include "os/process.h"

#include "os/memory.h"
#include "os/os.h"
#include "os/windows/native.h"

#include <dlfcn.h>
#include <signal.h>

static HANDLE program;
static _Atomic int64_t interrupted_ns;
static struct kj_wide preloaded;

static bool is_batch_file(const wchar_t *path)
{
    const wchar_t *ending = wcsrchr(path, L'.');
    return ending && (_wcsicmp(ending, L".bat") == 0 || _wcsicmp(ending, L".cmd") == 0);
}

static bool search(const char *folders, const char *name, const char *ending, struct kj_wide *path)
{
    char *file = kj_format("%s%s", name, ending);
    wchar_t *wide = kj_long_wide(folders);
    DWORD length =
        SearchPathW(wide, kj_wide(file).text, NULL, ARRAYSIZE(path->text), path->text, NULL);
    free(wide);
    free(file);
    return length && length < ARRAYSIZE(path->text) &&
           !(GetFileAttributesW(path->text) & FILE_ATTRIBUTE_DIRECTORY);
}

/* Looks where the command prompt does. */
static bool find_program(const char *name, struct kj_wide *path, struct kj_error *error)
{
    static const char *const endings[] = {".exe", ".com", ".bat", ".cmd", ""};
    const char *listed = strpbrk(name, "/\\") ? NULL : getenv("PATH");
    char *folders = kj_format(".;%s", listed ? listed : "");
    bool found = false;
    for (size_t i = 0; !found && i < KJ_COUNT(endings); i++)
        found = search(folders, name, endings[i], path);
    free(folders);
    if (!found)
        return KJ_FAIL(error, "cannot run %s: there is no such program here or on the PATH", name);
    /* Windows would hand it to cmd, which takes some characters in arguments for commands. */
    return !is_batch_file(path->text) ||
           KJ_FAIL(error, "%s is a batch file; write cmd /c %s", name, name);
}

bool kj_program_exists(const char *name, struct kj_error *error)
{
    struct kj_wide path;
    return find_program(name, &path, error);
}

/* Backslashes are doubled only where a quote follows them. */
static char *put_word(char *at, const char *word)
{
    bool quoted = !*word || strpbrk(word, " \t\n\v\"");
    if (quoted)
        *at++ = '"';
    for (; *word; word++) {
        char after_backslashes = word[strspn(word, "\\")];
        if (quoted && (after_backslashes == '"' || !after_backslashes))
            *at++ = '\\';
        *at++ = *word;
    }
    if (quoted)
        *at++ = '"';
    return at;
}

static wchar_t *command_line(char *const arguments[])
{
    size_t size = 1;
    for (char *const *word = arguments; *word; word++)
        size += 2 * strlen(*word) + 3;
    char *line = KJ_NEW(char, size), *at = line;
    for (char *const *word = arguments; *word; word++) {
        if (word > arguments)
            *at++ = ' ';
        at = put_word(at, *word);
    }
    wchar_t *wide = kj_long_wide(line);
    free(line);
    return wide;
}

/* The console tells the program too. When it closes, we are ended as soon as this returns. */
static BOOL WINAPI outlive_program(DWORD event)
{
    interrupted_ns = kj_now_ns();
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

void kj_program_preload(const char *library)
{
    preloaded = kj_wide(library);
}

bool kj_program_start(char *const arguments[], struct kj_error *error)
{
    struct kj_wide path;
    if (!find_program(*arguments, &path, error))
        return false;
    wchar_t *line = command_line(arguments);
    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                          .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION process;
    bool started = CreateProcessW(path.text, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL,
                                  &start, &process);
    if (!started)
        kj_set_error(error, "cannot run %s: %s", *arguments, kj_windows_error());
    free(line);
    if (!started)
        return false;
    if (*preloaded.text && !kj_load_into(&process, preloaded.text))
        fputs("kerjoule: the OpenCL hook cannot be loaded into this program, so its kernels may be "
              "missing. Use an x64 build of it, on an x64 machine.\n",
              stderr);
    program = process.hProcess;
    SetConsoleCtrlHandler(outlive_program, TRUE);
    kj_console_release();
    ResumeThread(process.hThread);
    CloseHandle(process.hThread);
    return true;
}

struct kj_exit kj_program_wait(void)
{
    DWORD status = 0;
    WaitForSingleObject(program, INFINITE);
    GetExitCodeProcess(program, &status);
    CloseHandle(program);
    kj_console_claim();
    SetConsoleCtrlHandler(outlive_program, FALSE);
    return (struct kj_exit){status, status == STATUS_CONTROL_C_EXIT ? SIGINT : 0,
                            interrupted_ns ? SIGINT : 0, interrupted_ns};
}

int kj_exit_like(struct kj_exit exit)
{
    return (int)exit.status;
}

/* An elevated prompt belongs to the same user. */
bool kj_become_invoking_user(KJ_UNUSED struct kj_error *error)
{
    return true;
}

static char *with_backslashes(char *path)
{
    for (char *slash; (slash = strchr(path, '/'));)
        *slash = '\\';
    return path;
}

char *kj_installed_path(const char *relative)
{
    Dl_info self = {""};
    dladdr(GetModuleHandleW(NULL), &self);
    return with_backslashes(kj_format("%s/%s", dirname(dirname(self.dli_fname)), relative));
}

char *kj_user_path(const char *relative)
{
    const char *data = getenv("LOCALAPPDATA");
    return data && *data ? kj_format("%s/kerjoule/%s", data, relative) : NULL;
}

void kj_host_name(char *name, unsigned size)
{
    wchar_t wide[256] = L"";
    GetComputerNameExW(ComputerNameDnsHostname, wide, &(DWORD){ARRAYSIZE(wide)});
    kj_narrow(wide, name, size);
}
