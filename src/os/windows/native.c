#include "os/windows/native.h"

#include "os/os.h"

struct kj_wide kj_wide(const char *text)
{
    struct kj_wide wide;
    if (!MultiByteToWideChar(CP_UTF8, 0, text, -1, wide.text, ARRAYSIZE(wide.text)))
        *wide.text = 0;
    return wide;
}

wchar_t *kj_long_wide(const char *text)
{
    size_t size = strlen(text) + 1;
    wchar_t *wide = calloc(size, sizeof *wide);
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, (int)size);
    return wide;
}

bool kj_narrow(const wchar_t *wide, char *text, size_t size)
{
    bool fits = WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)size, NULL, NULL);
    if (!fits)
        *text = '\0';
    return fits;
}

const char *kj_windows_error(void)
{
    DWORD code = GetLastError();
    static _Thread_local char text[512];
    wchar_t message[160];
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL,
                                  code, 0, message, ARRAYSIZE(message), NULL);
    while (length && wcschr(L". \r\n", message[length - 1]))
        message[--length] = 0;
    if (!length || !kj_narrow(message, text, sizeof text))
        snprintf(text, sizeof text, "Windows error %lu", code);
    return text;
}

static HMODULE module_at(const void *address, DWORD flags)
{
    HMODULE module = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flags, address, &module);
    return address ? module : NULL;
}

HMODULE kj_module_at(const void *address)
{
    return module_at(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT);
}

void kj_pin_module_at(const void *address)
{
    module_at(address, GET_MODULE_HANDLE_EX_FLAG_PIN);
}

DWORD kj_milliseconds_until(int64_t time_ns)
{
    int64_t now_ns = kj_now_ns();
    int64_t left_ms = time_ns > now_ns ? (time_ns - now_ns - 1) / KJ_MILLISECOND + 1 : 0;
    return left_ms < INFINITE ? (DWORD)left_ms : INFINITE;
}

static bool runs_like_us(HANDLE process)
{
    USHORT emulated, native;
    return IsWow64Process2(process, &emulated, &native) && native == IMAGE_FILE_MACHINE_AMD64 &&
           emulated == IMAGE_FILE_MACHINE_UNKNOWN;
}

/* A new thread makes the calls queued for it once the program's libraries are ready, and the
 * system's libraries lie at the same address in every process. */
bool kj_load_into(const PROCESS_INFORMATION *process, const wchar_t *library)
{
    if (!runs_like_us(process->hProcess))
        return false;
    size_t size = (wcslen(library) + 1) * sizeof *library;
    void *copy = VirtualAllocEx(process->hProcess, NULL, size, MEM_COMMIT, PAGE_READWRITE);
    void *load = (void *)GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "LoadLibraryW");
    return copy && WriteProcessMemory(process->hProcess, copy, library, size, NULL) &&
           QueueUserAPC((PAPCFUNC)load, process->hThread, (ULONG_PTR)copy);
}
