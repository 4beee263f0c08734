#include "hooks/opencl/windows/modules.h"

#include <psapi.h>

#define AT(type, offset) ((type *)((char *)module + (offset)))

static IMAGE_DATA_DIRECTORY directory(HMODULE module, int which)
{
    const IMAGE_NT_HEADERS *headers = AT(IMAGE_NT_HEADERS, AT(IMAGE_DOS_HEADER, 0)->e_lfanew);
    /* .NET maps 32-bit files into 64-bit processes. */
    bool native = headers->OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR_MAGIC;
    return native ? headers->OptionalHeader.DataDirectory[which] : (IMAGE_DATA_DIRECTORY){0};
}

void *kj_module_export(void *module, const char *name)
{
    IMAGE_DATA_DIRECTORY place = directory(module, IMAGE_DIRECTORY_ENTRY_EXPORT);
    const IMAGE_EXPORT_DIRECTORY *table = AT(IMAGE_EXPORT_DIRECTORY, place.VirtualAddress);
    for (DWORD low = 0, high = place.Size ? table->NumberOfNames : 0; low < high;) {
        DWORD middle = (low + high) / 2;
        int order = strcmp(name, AT(char, AT(DWORD, table->AddressOfNames)[middle]));
        if (order == 0) {
            WORD index = AT(WORD, table->AddressOfNameOrdinals)[middle];
            DWORD offset = AT(DWORD, table->AddressOfFunctions)[index];
            bool forwarded = offset - place.VirtualAddress < place.Size;
            return forwarded ? (void *)GetProcAddress(module, name) : AT(void, offset);
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

/* The slot may share its page with code that another thread is running. */
static void overwrite(void **slot, void *address)
{
    enum { EXECUTABLE = PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY };
    MEMORY_BASIC_INFORMATION page;
    DWORD before;
    if (!VirtualQuery(slot, &page, sizeof page) ||
        !VirtualProtect(slot, sizeof *slot,
                        page.Protect & EXECUTABLE ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE,
                        &before))
        return;
    *slot = address;
    VirtualProtect(slot, sizeof *slot, before, &before);
}

void kj_redirect_imports(HMODULE module, kj_substitute *substitute)
{
    IMAGE_DATA_DIRECTORY place = directory(module, IMAGE_DIRECTORY_ENTRY_IMPORT);
    for (const IMAGE_IMPORT_DESCRIPTOR *library = AT(IMAGE_IMPORT_DESCRIPTOR, place.VirtualAddress);
         place.Size && library->Name; library++) {
        const ULONG_PTR *names = AT(ULONG_PTR, library->OriginalFirstThunk);
        void **slots = AT(void *, library->FirstThunk);
        for (size_t i = 0; library->OriginalFirstThunk && names[i]; i++) {
            if (IMAGE_SNAP_BY_ORDINAL(names[i]))
                continue;
            void *address = substitute(AT(IMAGE_IMPORT_BY_NAME, names[i])->Name, slots[i]);
            if (address != slots[i])
                overwrite(&slots[i], address);
        }
    }
}

/* LDR_DLL_LOADED_NOTIFICATION_DATA */
struct notice {
    ULONG flags;
    const void *path, *name;
    HMODULE module;
};
typedef void CALLBACK notify(ULONG reason, const struct notice *notice, void *context);

static void CALLBACK on_notice(ULONG reason, const struct notice *notice, void *visit)
{
    enum { LOADED = 1 };
    if (reason == LOADED)
        ((void (*)(HMODULE))visit)(notice->module);
}

void kj_follow_modules(void (*visit)(HMODULE module))
{
    LONG(*subscribe)
    (ULONG flags, notify *, void *context, void **cookie) =
        kj_module_export(GetModuleHandleW(L"ntdll.dll"), "LdrRegisterDllNotification");
    void *cookie;
    if (subscribe)
        subscribe(0, on_notice, (void *)visit, &cookie);
    static HMODULE modules[4096];
    DWORD size = 0;
    EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    for (size_t i = 0; i < size / sizeof *modules && i < ARRAYSIZE(modules); i++)
        visit(modules[i]);
}
