/* The route that needs no layer: the hook takes the place of OpenCL in what each module imports or
 * looks up. In the same way it follows the process into its children, and to its end. */
#include "hooks/opencl/routes.h"
#include "hooks/opencl/session.h"
#include "hooks/opencl/windows/modules.h"

/* Any library that has this is taken for OpenCL. */
static const char TELLTALE[] = "clEnqueueNDRangeKernel";

static HMODULE self;
static struct kj_wide own_path;
static bool is_first_copy;

bool kj_cl_is_first_copy(void)
{
    return is_first_copy;
}

void kj_cl_pin_library(const void *address)
{
    kj_pin_module_at(address);
}

static BOOL enter_child(BOOL created, DWORD flags, const PROCESS_INFORMATION *child)
{
    if (!created)
        return created;
    DWORD error = GetLastError();
    kj_load_into(child, own_path.text);
    if (!(flags & CREATE_SUSPENDED))
        ResumeThread(child->hThread);
    SetLastError(error);
    return created;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define CREATE(name, text, start_type, first_parameters, first_arguments)                          \
    static BOOL WINAPI our_##name(KJ_LIST first_parameters const text *program, text *line,        \
                                  SECURITY_ATTRIBUTES *for_process,                                \
                                  SECURITY_ATTRIBUTES *for_thread, BOOL inherit, DWORD flags,      \
                                  void *variables, const text *folder, start_type *start,          \
                                  PROCESS_INFORMATION *child)                                      \
    {                                                                                              \
        return enter_child(name(KJ_LIST first_arguments program, line, for_process, for_thread,    \
                                inherit, flags | CREATE_SUSPENDED, variables, folder, start,       \
                                child),                                                            \
                           flags, child);                                                          \
    }
CREATE(CreateProcessA, char, STARTUPINFOA, (), ())
CREATE(CreateProcessW, wchar_t, STARTUPINFOW, (), ())
CREATE(CreateProcessAsUserW, wchar_t, STARTUPINFOW, (HANDLE user, ), (user, ))
/* NOLINTEND(bugprone-macro-parentheses) */

/* A library's exit handlers run too late, when its thread and the driver's are gone. */
static void WINAPI our_ExitProcess(UINT status)
{
    kj_cl_finish();
    ExitProcess(status);
}

static BOOL WINAPI our_TerminateProcess(HANDLE process, UINT status)
{
    if (GetProcessId(process) == GetCurrentProcessId())
        kj_cl_finish();
    return TerminateProcess(process, status);
}

static void *substitute(const char *name, void *address);

static FARPROC WINAPI our_GetProcAddress(HMODULE module, const char *name)
{
    void *address = (void *)GetProcAddress(module, name);
    return (FARPROC)(address && !IS_INTRESOURCE(name) ? substitute(name, address) : address);
}

static bool is_windows_itself(HMODULE module)
{
    return module == GetModuleHandleW(L"kernel32.dll") ||
           module == GetModuleHandleW(L"kernelbase.dll") ||
           module == GetModuleHandleW(L"ntdll.dll");
}

static void *entrance_for(const struct kj_cl_function *function, void *address)
{
    HMODULE library = kj_module_at(address);
    const struct kj_cl *route = library && kj_module_export(library, TELLTALE)
                                    ? kj_cl_route(kj_module_export, library)
                                    : NULL;
    bool traced = route && !route->passive && kj_cl_address(route, function) == address;
    return traced ? kj_cl_address(kj_cl_entrances(route), function) : address;
}

#define OURS(name) {#name, (void *)our_##name},
#define REPLACED(X)                                                                                \
    X(CreateProcessA)                                                                              \
    X(CreateProcessW) X(CreateProcessAsUserW) X(ExitProcess) X(TerminateProcess) X(GetProcAddress)

/* What another tool has redirected already stays as it is. */
static void *substitute(const char *name, void *address)
{
    static const struct {
        const char *name;
        void *ours;
    } replaced[] = {REPLACED(OURS)};
    for (size_t i = 0; i < ARRAYSIZE(replaced); i++)
        if (strcmp(name, replaced[i].name) == 0 && is_windows_itself(kj_module_at(address)))
            return replaced[i].ours;
    const struct kj_cl_function *function = strncmp(name, "cl", 2) ? NULL : kj_cl_wrapped(name);
    return function ? entrance_for(function, address) : address;
}

static void redirect(HMODULE module)
{
    if (module != self && !is_windows_itself(module))
        kj_redirect_imports(module, substitute);
}

/* Only one copy of the hook can make the event, which lasts as long as the process. */
static bool claim_process(void)
{
    char name[64];
    snprintf(name, sizeof name, "Local\\kerjoule-opencl-%lu", GetCurrentProcessId());
    return !CreateEventA(NULL, TRUE, FALSE, name) || GetLastError() != ERROR_ALREADY_EXISTS;
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, KJ_UNUSED void *reserved)
{
    if (reason != DLL_PROCESS_ATTACH || !getenv(KJ_RECORDER_VARIABLE) || !claim_process())
        return TRUE;
    is_first_copy = true;
    self = module;
    kj_pin_module_at(self);
    GetModuleFileNameW(self, own_path.text, ARRAYSIZE(own_path.text));
    kj_follow_modules(redirect);
    return TRUE;
}
