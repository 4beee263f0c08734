#include "os/posix/native.h"

#include <fcntl.h>
#include <limits.h>
#include <mach-o/dyld.h>
#include <stdlib.h>
#include <unistd.h>

char *kj_own_executable(void)
{
    char path[PATH_MAX];
    uint32_t size = sizeof path;
    return _NSGetExecutablePath(path, &size) == 0 ? realpath(path, NULL) : NULL;
}

static bool is_in_foreground(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0)
        return false;
    bool foreground = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return foreground;
}

/* A key's signal looks like a kill by the terminal's program, which is outside our session. */
bool kj_sent_by_terminal(int signal, const siginfo_t *origin)
{
    return (signal == SIGINT || signal == SIGQUIT) &&
           (!origin->si_pid || getsid(origin->si_pid) != getsid(0)) && is_in_foreground();
}

bool kj_sent_by_process(const siginfo_t *origin, pid_t process)
{
    return origin->si_pid == process;
}
