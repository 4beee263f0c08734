/* A command's `process` is the job that holds it and all that it starts. */
#include "os/feed.h"

#include "os/os.h"
#include "os/windows/native.h"

#include <inttypes.h>

static void close_handle(int *handle)
{
    if (*handle > 0)
        CloseHandle(LongToHandle(*handle));
    *handle = -1;
}

static int number_of(HANDLE handle)
{
    return handle ? HandleToLong(handle) : -1;
}

bool kj_is_port(const char *path)
{
    bool is_com =
        _strnicmp(path, "COM", 3) == 0 && path[3] && !path[3 + strspn(path + 3, "0123456789")];
    return is_com || strncmp(path, "\\\\.\\", 4) == 0;
}

static bool set_up_port(HANDLE port, unsigned baud)
{
    /* Many boards send nothing until DTR is up. */
    DCB line = {.DCBlength = sizeof line,
                .BaudRate = baud,
                .fBinary = TRUE,
                .fDtrControl = DTR_CONTROL_ENABLE,
                .fRtsControl = RTS_CONTROL_ENABLE,
                .ByteSize = 8,
                .XonChar = 17,
                .XoffChar = 19};
    COMMTIMEOUTS until_first_byte = {MAXDWORD, MAXDWORD, MAXDWORD - 1, 0, 0};
    return SetCommState(port, &line) && SetCommTimeouts(port, &until_first_byte) &&
           PurgeComm(port, PURGE_RXCLEAR);
}

bool kj_feed_open_port(struct kj_feed *feed, const char *path, unsigned baud,
                       struct kj_error *error)
{
    char device[256];
    snprintf(device, sizeof device, "%s%s", *path == '\\' ? "" : "\\\\.\\", path);
    *feed = KJ_CLOSED_FEED;
    feed->data = number_of(CreateFileW(kj_wide(device).text, GENERIC_READ | GENERIC_WRITE, 0, NULL,
                                       OPEN_EXISTING, FILE_FLAG_OVERLAPPED, NULL));
    if (feed->data < 0)
        return KJ_FAIL(error,
                       "cannot open %s: %s; find the port in Device Manager, and close any program "
                       "that reads it",
                       path, kj_windows_error());
    if (set_up_port(LongToHandle(feed->data), baud))
        return true;
    kj_set_error(error, "cannot set %s to %u baud: %s", path, baud, kj_windows_error());
    kj_feed_close(feed);
    return false;
}

/* Gives our end. */
static int connect_stream(HANDLE *theirs, int stream)
{
    char name[64];
    snprintf(name, sizeof name, "kerjoule-%" PRIu32 "-%" PRIx64 "-%d", kj_process_id(),
             (uint64_t)kj_now_ns(), stream);
    HANDLE ours = kj_pipe_create(name, true);
    *theirs = ours ? kj_pipe_open(name, 0) : NULL;
    SetHandleInformation(*theirs, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    return number_of(ours);
}

static bool start_in_job(HANDLE job, const char *command, STARTUPINFOW *start)
{
    struct kj_wide shell;
    GetSystemDirectoryW(shell.text, MAX_PATH);
    wcsncat(shell.text, L"\\cmd.exe", MAX_PATH);
    char *line = NULL;
    wchar_t *wide = asprintf(&line, "cmd /d /s /c \"%s\"", command) < 0 ? NULL : kj_long_wide(line);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    PROCESS_INFORMATION process;
    bool started =
        wide && start->hStdInput && start->hStdOutput && start->hStdError &&
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) &&
        CreateProcessW(shell.text, wide, NULL, NULL, TRUE, CREATE_SUSPENDED | CREATE_NO_WINDOW,
                       NULL, NULL, start, &process);
    if (started) {
        AssignProcessToJobObject(job, process.hProcess);
        ResumeThread(process.hThread);
        CloseHandle(process.hThread);
        CloseHandle(process.hProcess);
    }
    free(wide);
    free(line);
    return started;
}

bool kj_feed_open_command(struct kj_feed *feed, const char *command, struct kj_error *error)
{
    STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    feed->requests = connect_stream(&start.hStdInput, 0);
    feed->data = connect_stream(&start.hStdOutput, 1);
    feed->complaints = connect_stream(&start.hStdError, 2);
    feed->process = HandleToLong(CreateJobObjectW(NULL, NULL));
    bool started = start_in_job(LongToHandle(feed->process), command, &start);
    if (!started) {
        kj_set_error(error, "cannot run `%s`: %s", command, kj_windows_error());
        kj_feed_close(feed);
    }
    CloseHandle(start.hStdInput);
    CloseHandle(start.hStdOutput);
    CloseHandle(start.hStdError);
    return started;
}

static size_t take(int *handle, char *bytes, size_t capacity, DWORD limit_ms)
{
    if (*handle < 0)
        return 0;
    size_t size = kj_read_within(LongToHandle(*handle), bytes, capacity, limit_ms);
    if (!size && GetLastError() != ERROR_OPERATION_ABORTED)
        close_handle(handle);
    return size;
}

enum kj_feed_event kj_feed_read(struct kj_feed *feed, char *bytes, size_t *size, int64_t until_ns)
{
    size_t capacity = *size;
    if ((*size = take(&feed->complaints, bytes, capacity, 0)))
        return KJ_FEED_COMPLAINT;
    if ((*size = take(&feed->data, bytes, capacity, kj_milliseconds_until(until_ns))))
        return KJ_FEED_DATA;
    if (feed->data >= 0)
        return KJ_FEED_QUIET;
    /* A command's last words may come just after its output ends. */
    *size = take(&feed->complaints, bytes, capacity, 100);
    close_handle(&feed->complaints);
    return *size ? KJ_FEED_COMPLAINT : KJ_FEED_ENDED;
}

bool kj_feed_request(const struct kj_feed *feed, char byte)
{
    return feed->requests >= 0 && kj_write_within(LongToHandle(feed->requests), &byte, 1, 0);
}

void kj_feed_close(struct kj_feed *feed)
{
    close_handle(&feed->requests);
    close_handle(&feed->data);
    /* Its error stream ends when it does, and an agent has sensors to put back first. */
    char ignored[256];
    for (int64_t until_ns = kj_now_ns() + 250 * KJ_MILLISECOND;
         feed->complaints >= 0 && kj_now_ns() < until_ns;)
        take(&feed->complaints, ignored, sizeof ignored, kj_milliseconds_until(until_ns));
    close_handle(&feed->complaints);
    close_handle(&feed->process);
    feed->process = 0;
}
