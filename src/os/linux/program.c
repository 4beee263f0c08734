#include "os/posix/native.h"

#include <stdlib.h>

char *kj_own_executable(void)
{
    return realpath("/proc/self/exe", NULL);
}

bool kj_sent_by_terminal(__attribute__((unused)) int signal, const siginfo_t *origin)
{
    return origin->si_code == SI_KERNEL;
}

bool kj_sent_by_process(const siginfo_t *origin, pid_t process)
{
    return origin->si_code == SI_USER && origin->si_pid == process;
}
