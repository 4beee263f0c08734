/* Links are named pipes. */
#include "os/link.h"

#include "os/os.h"
#include "os/windows/native.h"

#include <inttypes.h>

enum { STALL_LIMIT_MS = 10000 };

/* A listener's identity points to this. Each caller takes the waiting pipe, and gets it replaced.
 */
struct listener {
    HANDLE waiting;
    char address[KJ_ADDRESS_SIZE];
};

static struct listener *listener_of(const struct kj_link *link)
{
    return (struct listener *)link->identity;
}

static HANDLE pipe_of(const struct kj_link *link)
{
    return link->identity ? listener_of(link)->waiting : LongToHandle(link->handle);
}

static bool adopt(struct kj_link *link, HANDLE pipe)
{
    *link = (struct kj_link){.handle = pipe ? HandleToLong(pipe) : -1};
    return pipe;
}

bool kj_link_listen(struct kj_link *listener, char address[KJ_ADDRESS_SIZE], struct kj_error *error)
{
    snprintf(address, KJ_ADDRESS_SIZE, "kerjoule-%" PRIu32 "-%" PRIx64, kj_process_id(),
             (uint64_t)kj_now_ns());
    struct listener *state = calloc(1, sizeof *state);
    if (!adopt(listener, state ? kj_pipe_create(address, true) : NULL)) {
        kj_set_error(error, "cannot open a local pipe: %s", kj_windows_error());
        free(state);
        return false;
    }
    state->waiting = pipe_of(listener);
    memcpy(state->address, address, KJ_ADDRESS_SIZE);
    listener->identity = (uintptr_t)state;
    return true;
}

bool kj_link_accept(const struct kj_link *listener, struct kj_link *link, struct kj_error *error)
{
    struct listener *state = listener_of(listener);
    HANDLE next = kj_pipe_create(state->address, false);
    if (!adopt(link, next ? state->waiting : NULL))
        return KJ_FAIL(error, "%s", kj_windows_error());
    state->waiting = next;
    return true;
}

bool kj_link_connect(struct kj_link *link, const char *address)
{
    return adopt(link, kj_pipe_open(address, FILE_FLAG_OVERLAPPED));
}

void kj_link_close(struct kj_link *link)
{
    if (link->handle < 0)
        return;
    CloseHandle(pipe_of(link));
    free(listener_of(link));
    adopt(link, NULL);
}

bool kj_link_send(const struct kj_link *link, const void *bytes, size_t size)
{
    return link->handle >= 0 && kj_write_within(pipe_of(link), bytes, size, STALL_LIMIT_MS) == size;
}

size_t kj_link_receive(const struct kj_link *link, void *bytes, size_t capacity)
{
    return link->handle >= 0 ? kj_read_within(pipe_of(link), bytes, capacity, INFINITE) : 0;
}

/* Asks for no bytes, which ends when there are some. False if there is no need to wait. */
static bool start_watching(const struct kj_link *link, OVERLAPPED *watch)
{
    static char nothing;
    bool at_once = link->identity ? ConnectNamedPipe(pipe_of(link), watch)
                                  : ReadFile(pipe_of(link), &nothing, 0, NULL, watch);
    return !at_once && GetLastError() == ERROR_IO_PENDING;
}

static bool has_ended(const volatile OVERLAPPED *watch)
{
    return watch->Internal != STATUS_PENDING;
}

/* True if the link became ready. */
static bool stop_watching(const struct kj_link *link, OVERLAPPED *watch)
{
    DWORD size;
    CancelIoEx(pipe_of(link), watch);
    while (!has_ended(watch))
        WaitForSingleObject(watch->hEvent, 1);
    return GetOverlappedResult(pipe_of(link), watch, &size, FALSE) ||
           GetLastError() != ERROR_OPERATION_ABORTED;
}

/* The watches share one event, because Windows waits for no more than 64. */
bool kj_link_wait(const struct kj_link *links, bool *ready, size_t count, int64_t until_ns)
{
    memset(ready, 0, count * sizeof *ready);
    OVERLAPPED *watches = calloc(count, sizeof *watches);
    if (!watches)
        return false;
    HANDLE event = CreateEventW(NULL, TRUE, FALSE, NULL);
    for (size_t i = 0; i < count; i++) {
        watches[i].hEvent = event;
        ready[i] = !start_watching(&links[i], &watches[i]);
    }
    /* Each start has cleared the event. */
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= ready[i] || has_ended(&watches[i]);
    if (!any)
        WaitForSingleObject(event, kj_milliseconds_until(until_ns));
    for (size_t i = 0; i < count; i++)
        any |= ready[i] = ready[i] || stop_watching(&links[i], &watches[i]);
    CloseHandle(event);
    free(watches);
    return any;
}
