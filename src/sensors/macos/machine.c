#include "sensors/macos/machine.h"

#include "os/os.h"

#include <mach/mach.h>
#include <string.h>
#include <sys/sysctl.h>
#include <unistd.h>

void kj_mac_text(const char *name, char text[KJ_NAME_SIZE])
{
    size_t size = KJ_NAME_SIZE - 1;
    memset(text, 0, KJ_NAME_SIZE);
    if (sysctlbyname(name, text, &size, NULL, 0) != 0)
        *text = '\0';
}

int64_t kj_mac_timer_hz(void)
{
    int64_t hz = 0;
    size_t size = sizeof hz;
    return sysctlbyname("hw.tbfrequency", &hz, &size, NULL, 0) == 0 ? hz : 0;
}

uint32_t kj_mac_task(void)
{
    return mach_task_self();
}

/* Core by core, because host_statistics gives stale sums to a program that asks often. */
bool kj_mac_busy_ns(int64_t *busy_ns)
{
    natural_t cores = 0;
    processor_cpu_load_info_t loads;
    mach_msg_type_number_t words;
    mach_port_t host = mach_host_self();
    kern_return_t status = host_processor_info(host, PROCESSOR_CPU_LOAD_INFO, &cores,
                                               (processor_info_array_t *)&loads, &words);
    mach_port_deallocate(mach_task_self(), host);
    if (status != KERN_SUCCESS || !cores)
        return false;
    int64_t ticks = 0;
    for (natural_t i = 0; i < cores; i++)
        for (int state = 0; state < CPU_STATE_MAX; state++)
            ticks += state == CPU_STATE_IDLE ? 0 : loads[i].cpu_ticks[state];
    vm_deallocate(mach_task_self(), (vm_address_t)loads, words * sizeof(integer_t));
    *busy_ns = ticks * (KJ_SECOND / sysconf(_SC_CLK_TCK) / cores);
    return true;
}
