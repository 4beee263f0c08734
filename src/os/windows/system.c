#include "os/os.h"
#include "os/windows/native.h"

#include <dlfcn.h>
#include <psapi.h>

enum { UNIT_NS = 100, HIGH_RESOLUTION_TIMER = 2 };

NTSYSAPI BOOLEAN NTAPI RtlDllShutdownInProgress(void);

int64_t kj_now_ns(void)
{
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    /* The usual rate needs no division. */
    if (rate.QuadPart == KJ_SECOND / UNIT_NS)
        return count.QuadPart * UNIT_NS;
    return count.QuadPart / rate.QuadPart * KJ_SECOND +
           count.QuadPart % rate.QuadPart * KJ_SECOND / rate.QuadPart;
}

int64_t kj_uptime_ns(void)
{
    ULONGLONG awake;
    QueryUnbiasedInterruptTime(&awake);
    return kj_now_ns() + (int64_t)GetTickCount64() * KJ_MILLISECOND - (int64_t)awake * UNIT_NS;
}

int64_t kj_wall_ns(void)
{
    static const int64_t from_1601_to_1970 = 116444736000000000;
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return (((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) - from_1601_to_1970) * UNIT_NS;
}

void kj_sleep_until(int64_t time_ns)
{
    struct kj_alarm silent;
    kj_alarm_init(&silent);
    kj_alarm_wait_until(&silent, time_ns);
    pthread_mutex_destroy(&silent.lock);
}

uint32_t kj_process_id(void)
{
    return GetCurrentProcessId();
}

uint32_t kj_thread_id(void)
{
    return GetCurrentThreadId();
}

const char *kj_program_name(void)
{
    static _Thread_local Dl_info program;
    dladdr(GetModuleHandleW(NULL), &program);
    const char *last = strrchr(program.dli_fname, '\\');
    return last ? last + 1 : program.dli_fname;
}

bool kj_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    /* The thread outlives a program's FreeLibrary. */
    kj_pin_module_at((const void *)run);
    return pthread_create(thread, NULL, run, argument) == 0;
}

void kj_alarm_init(struct kj_alarm *alarm)
{
    *alarm = (struct kj_alarm){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void set_timer(HANDLE timer, int64_t after_ns)
{
    SetWaitableTimer(timer, &(LARGE_INTEGER){.QuadPart = -after_ns / UNIT_NS - 1}, 0, NULL, NULL,
                     FALSE);
}

void kj_alarm_ring(struct kj_alarm *alarm)
{
    pthread_mutex_lock(&alarm->lock);
    alarm->rung = true;
    if (alarm->timer)
        set_timer(alarm->timer, 0);
    pthread_mutex_unlock(&alarm->lock);
}

/* Other waits end on a tick of 15.6 ms, and a faster tick would raise the machine's idle power. */
static HANDLE new_timer(void)
{
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    return timer ? timer : CreateWaitableTimerW(NULL, FALSE, NULL);
}

bool kj_alarm_wait_until(struct kj_alarm *alarm, int64_t time_ns)
{
    pthread_mutex_lock(&alarm->lock);
    /* At the end of the process no thread is left that could ring. */
    for (int64_t now_ns;
         !alarm->rung && (now_ns = kj_now_ns()) < time_ns && !RtlDllShutdownInProgress();) {
        HANDLE timer = alarm->timer = new_timer();
        set_timer(timer, time_ns - now_ns);
        pthread_mutex_unlock(&alarm->lock);
        WaitForSingleObject(timer, INFINITE);
        pthread_mutex_lock(&alarm->lock);
        alarm->timer = NULL;
        CloseHandle(timer);
    }
    bool rung = alarm->rung;
    alarm->rung = false;
    pthread_mutex_unlock(&alarm->lock);
    return rung;
}

/* The working folder and the PATH are not searched, since anyone may have left a library there. */
void *kj_library_open(const char *name)
{
    return name ? LoadLibraryExW(kj_wide(name).text, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
                : GetModuleHandleW(NULL);
}

/* As elsewhere, the program itself stands for all that is loaded. */
void *kj_library_symbol(void *library, const char *name)
{
    if (library != GetModuleHandleW(NULL))
        return (void *)GetProcAddress(library, name);
    HMODULE modules[256];
    DWORD size = 0;
    EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    void *found = NULL;
    for (size_t i = 0; !found && i < size / sizeof *modules && i < ARRAYSIZE(modules); i++)
        found = (void *)GetProcAddress(modules[i], name);
    return found;
}

const char *kj_library_error(void)
{
    return kj_windows_error();
}

#undef pthread_mutex_lock
int kj_mutex_lock(pthread_mutex_t *mutex)
{
    return pthread_mutex_trylock(mutex) == 0 || RtlDllShutdownInProgress()
               ? 0
               : pthread_mutex_lock(mutex);
}
