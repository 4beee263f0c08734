#include "sensors/nvml/library.h"

#include "os/os.h"

#include <math.h>
#include <string.h>

static void bind(void *library, void *function, const char *const names[])
{
    void *found = NULL;
    for (; *names && !found; names++)
        found = kj_library_symbol(library, *names);
    memcpy(function, &found, sizeof found);
}

/* Takes the first of the names that the library has. */
#define BIND(member, ...) bind(library, &nvml->member, (const char *const[]){__VA_ARGS__, NULL})

bool kj_nvml_load(struct kj_nvml *nvml)
{
    void *library = kj_nvml_open();
    if (!library)
        return false;
    BIND(init, "nvmlInit_v2");
    BIND(count, "nvmlDeviceGetCount_v2");
    BIND(handle, "nvmlDeviceGetHandleByIndex_v2");
    BIND(shutdown, "nvmlShutdown");
    BIND(error_text, "nvmlErrorString");
    BIND(driver_version, "nvmlSystemGetDriverVersion");
    BIND(name, "nvmlDeviceGetName");
    BIND(uuid, "nvmlDeviceGetUUID");
    BIND(pci, "nvmlDeviceGetPciInfo_v3", "nvmlDeviceGetPciInfo_v2");
    BIND(capability, "nvmlDeviceGetCudaComputeCapability");
    BIND(samples, "nvmlDeviceGetSamples");
    BIND(fields, "nvmlDeviceGetFieldValues");
    BIND(power, "nvmlDeviceGetPowerUsage");
    BIND(energy, "nvmlDeviceGetTotalEnergyConsumption");
    BIND(limit, "nvmlDeviceGetEnforcedPowerLimit", "nvmlDeviceGetPowerManagementLimit");
    BIND(default_limit, "nvmlDeviceGetPowerManagementDefaultLimit");
    BIND(clock, "nvmlDeviceGetClockInfo");
    BIND(maximum_clock, "nvmlDeviceGetMaxClockInfo");
    BIND(reasons, "nvmlDeviceGetCurrentClocksEventReasons",
         "nvmlDeviceGetCurrentClocksThrottleReasons");
    BIND(temperature, "nvmlDeviceGetTemperature");
    BIND(utilization, "nvmlDeviceGetUtilizationRates");
    BIND(processes, "nvmlDeviceGetComputeRunningProcesses_v3",
         "nvmlDeviceGetComputeRunningProcesses_v2", "nvmlDeviceGetComputeRunningProcesses");
    return nvml->init && nvml->count && nvml->handle;
}

bool kj_nvml_number(int type, union nvml_value value, int64_t *number)
{
    enum { DOUBLE, UINT, ULONG, ULONGLONG, LONGLONG, INT, USHORT };
    if (type == DOUBLE && fabs(value.real) < 1e18)
        *number = llround(value.real);
    else if (type == UINT)
        *number = value.unsigned32;
    else if (type == ULONG)
        *number = (int64_t)value.unsigned_long;
    else if (type == ULONGLONG || type == LONGLONG)
        *number = value.bits64;
    else if (type == INT)
        *number = value.signed32;
    else if (type == USHORT)
        *number = value.unsigned16;
    else
        return false;
    return true;
}
