#include "os/windows/native.h"

#include <sddl.h>

enum { BUFFER_SIZE = 256 * 1024, BUSY_LIMIT_MS = 10000 };

static struct kj_wide path_of(const char *name)
{
    char path[128];
    snprintf(path, sizeof path, "\\\\.\\pipe\\%s", name);
    return kj_wide(path);
}

/* Release with LocalFree. */
static void *for_this_user_alone(void)
{
    union {
        TOKEN_USER token;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } user;
    DWORD size;
    char *id, rule[256];
    void *descriptor = NULL;
    if (!GetTokenInformation(GetCurrentProcessToken(), TokenUser, &user, sizeof user, &size) ||
        !ConvertSidToStringSidA(user.token.User.Sid, &id))
        return NULL;
    snprintf(rule, sizeof rule, "D:P(A;;GA;;;%s)", id);
    LocalFree(id);
    ConvertStringSecurityDescriptorToSecurityDescriptorA(rule, SDDL_REVISION_1, &descriptor, NULL);
    return descriptor;
}

HANDLE kj_pipe_create(const char *name, bool first)
{
    SECURITY_ATTRIBUTES access = {sizeof access, for_this_user_alone(), FALSE};
    if (!access.lpSecurityDescriptor)
        return NULL;
    HANDLE pipe = CreateNamedPipeW(
        path_of(name).text,
        PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | (first ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0),
        PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, BUFFER_SIZE, BUFFER_SIZE, 0, &access);
    LocalFree(access.lpSecurityDescriptor);
    return pipe == INVALID_HANDLE_VALUE ? NULL : pipe;
}

HANDLE kj_pipe_open(const char *name, DWORD flags)
{
    struct kj_wide path = path_of(name);
    do {
        HANDLE pipe = CreateFileW(path.text, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
                                  flags | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, NULL);
        if (pipe != INVALID_HANDLE_VALUE)
            return pipe;
    } while (GetLastError() == ERROR_PIPE_BUSY && WaitNamedPipeW(path.text, BUSY_LIMIT_MS));
    return NULL;
}

static size_t await(HANDLE handle, OVERLAPPED *transfer, bool at_once, DWORD limit_ms)
{
    DWORD size = 0;
    if (at_once || GetLastError() == ERROR_IO_PENDING) {
        if (!at_once && WaitForSingleObject(transfer->hEvent, limit_ms) != WAIT_OBJECT_0)
            CancelIoEx(handle, transfer);
        /* The port's own time-out gives success without bytes. */
        if (GetOverlappedResult(handle, transfer, &size, TRUE))
            SetLastError(ERROR_OPERATION_ABORTED);
    }
    DWORD cause = GetLastError();
    CloseHandle(transfer->hEvent);
    SetLastError(cause);
    return size;
}

size_t kj_read_within(HANDLE handle, void *bytes, size_t capacity, DWORD limit_ms)
{
    OVERLAPPED transfer = {.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL)};
    bool at_once = ReadFile(handle, bytes, (DWORD)capacity, NULL, &transfer);
    return await(handle, &transfer, at_once, limit_ms);
}

size_t kj_write_within(HANDLE handle, const void *bytes, size_t size, DWORD limit_ms)
{
    OVERLAPPED transfer = {.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL)};
    bool at_once = WriteFile(handle, bytes, (DWORD)size, NULL, &transfer);
    return await(handle, &transfer, at_once, limit_ms);
}
