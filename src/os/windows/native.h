/* What the files that speak to Windows share. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <stdbool.h>
#include <stdint.h>

#define KJ_UNUSED __attribute__((unused))

/* A path or a name. It is empty, and so names nothing, if it does not fit. */
struct kj_wide {
    wchar_t text[2048];
};
struct kj_wide kj_wide(const char *text);
/* For any length; release with free. */
wchar_t *kj_long_wide(const char *text);
bool kj_narrow(const wchar_t *wide, char *text, size_t size);

/* Why this thread's last call to Windows failed, as a clause that holds until the next. */
const char *kj_windows_error(void);

/* The program or library that holds the address, or NULL. */
HMODULE kj_module_at(const void *address);
/* Keeps it loaded for good. */
void kj_pin_module_at(const void *address);

/* A time-out for Windows' waits. */
DWORD kj_milliseconds_until(int64_t time_ns);

/* Reads or writes a handle that was opened for overlapped use, and gives the number of bytes. If
 * that is 0, the last error is ERROR_OPERATION_ABORTED where only the time ran out. */
size_t kj_read_within(HANDLE handle, void *bytes, size_t capacity, DWORD limit_ms);
size_t kj_write_within(HANDLE handle, const void *bytes, size_t size, DWORD limit_ms);

/* The serving end, for overlapped use, of a pipe that only this user can open. NULL on failure. */
HANDLE kj_pipe_create(const char *name, bool first);
/* Its other end, or NULL. */
HANDLE kj_pipe_open(const char *name, DWORD flags);

/* Has a process that was created suspended load a library before its own code runs. False for one
 * of another architecture. */
bool kj_load_into(const PROCESS_INFORMATION *process, const wchar_t *library);

/* The command's own: the library that kj_program_start loads into the program, and the console's
 * settings, which are ours except while the program runs. */
void kj_program_preload(const char *library);
void kj_console_claim(void);
void kj_console_release(void);
