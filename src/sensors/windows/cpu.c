/* The CPU's busy time, and the power settings. */
#include "os/windows/native.h"
#include "sensors/series.h"

#include <powrprof.h>

static void read_busy_time(struct kj_sensors *sensors, void *id, KJ_UNUSED bool fresh)
{
    union {
        FILETIME halves;
        int64_t whole;
    } idle, kernel, user;
    /* The kernel's time includes the idle time. */
    if (GetSystemTimes(&idle.halves, &kernel.halves, &user.halves))
        kj_emit_reading(sensors, (uint32_t)(uintptr_t)id, kj_now_ns(),
                        kernel.whole - idle.whole + user.whole);
}

static void add_power_facts(struct kj_sensors *sensors)
{
    GUID *plan = NULL;
    wchar_t name[KJ_NAME_SIZE] = L"";
    char text[3 * KJ_NAME_SIZE];
    if (PowerGetActiveScheme(NULL, &plan) == ERROR_SUCCESS)
        PowerReadFriendlyName(NULL, plan, NULL, NULL, (UCHAR *)name,
                              &(DWORD){sizeof name - sizeof *name});
    LocalFree(plan);
    if (*name && kj_narrow(name, text, sizeof text))
        kj_fact_add(sensors, "power plan", text);
    SYSTEM_POWER_STATUS status;
    if (GetSystemPowerStatus(&status) && status.ACLineStatus != UINT8_MAX)
        kj_fact_add(sensors, "power source", status.ACLineStatus ? "mains" : "battery");
}

static bool discover(struct kj_sensors *sensors, KJ_UNUSED const struct kj_sensor_options *options,
                     KJ_UNUSED struct kj_error *error)
{
    static const struct kj_sensor_info cpu = {.name = "cpu", .label = "CPU", .scope = KJ_SCOPE_CPU};
    /* Beyond 64 cores, the times are those of our own group of them. */
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    struct kj_sensor_info info =
        kj_series_of(&cpu, "busy", KJ_BUSY_TIME, 1e-7 / system.dwNumberOfProcessors);
    void *id = (void *)(uintptr_t)kj_sensor_add(sensors, &info);
    kj_source_add(sensors, &(struct kj_source){.read = read_busy_time,
                                               .state = id,
                                               .interval_ns = 2 * KJ_TICK,
                                               .slowest_ns = 8 * KJ_TICK});
    add_power_facts(sensors);
    return true;
}

const struct kj_backend kj_cpu_backend = {discover};
