#include "os/process.h"

#include "os/memory.h"
#include "os/os.h"
#include "os/posix/native.h"
#include "os/posix/path.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* SIGCHLD is caught because, if we inherited it ignored, the program's status would be lost. */
static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};
enum { INTERRUPTIONS = 3 }; /* the first of those */
static struct sigaction inherited[KJ_COUNT(caught)];
static volatile pid_t program;
static volatile struct kj_exit asked;

static bool is_runnable(const char *path)
{
    struct stat status;
    return access(path, X_OK) == 0 && stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

char *kj_program_path(const char *name)
{
    if (strchr(name, '/'))
        return is_runnable(name) ? kj_copy_text(name) : NULL;
    const char *path = getenv("PATH");
    char *folders = kj_copy_text(path ? path : "/bin:/usr/bin"), *rest = folders, *found = NULL;
    for (char *folder; !found && (folder = strsep(&rest, ":"));) {
        char *candidate = kj_format("%s/%s", *folder ? folder : ".", name);
        if (is_runnable(candidate))
            found = candidate;
        else
            free(candidate);
    }
    free(folders);
    return found;
}

bool kj_program_exists(const char *name, struct kj_error *error)
{
    errno = EISDIR;
    char *path = kj_program_path(name);
    if (path) {
        free(path);
        return true;
    }
    if (strchr(name, '/'))
        return KJ_FAIL(error, "cannot run %s: %s", name, strerror(errno));
    return KJ_FAIL(error, "cannot run %s: it is not on the PATH; for a file here, write ./%s", name,
                   name);
}

/* Under nohup, a hang-up asks for nothing. */
static void note_interruption(int signal)
{
    for (size_t i = 0; i < INTERRUPTIONS; i++)
        if (caught[i] == signal && inherited[i].sa_handler != SIG_IGN) {
            asked.interruption = (uint32_t)signal;
            asked.interrupted_ns = kj_now_ns();
        }
}

static void pass_on(int signal, siginfo_t *origin, __attribute__((unused)) void *context)
{
    int saved = errno;
    /* A terminal signals the whole group, except that only the leader hears of a hang-up. */
    bool got_it_too =
        kj_sent_by_terminal(signal, origin) && !(signal == SIGHUP && getsid(0) == getpid());
    bool came_from_it = kj_sent_by_process(origin, program);
    if (!came_from_it)
        note_interruption(signal);
    if (signal != SIGCHLD && !got_it_too && !came_from_it && program > 0)
        kill(program, signal);
    errno = saved;
}

static void restore_signals(void)
{
    for (size_t i = 0; i < KJ_COUNT(caught); i++)
        sigaction(caught[i], &inherited[i], NULL);
}

bool kj_program_start(char *const arguments[], struct kj_error *error)
{
    int report[2];
    if (kj_pipe(report) != 0)
        return KJ_FAIL(error, "cannot run %s: %s", arguments[0], strerror(errno));
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    struct sigaction handler = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < KJ_COUNT(caught); i++)
        sigaction(caught[i], &handler, &inherited[i]);

    program = fork();
    if (program == 0) {
        restore_signals();
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        execvp(arguments[0], arguments);
        _exit(write(report[1], &errno, sizeof errno) < 0 ? 126 : 127);
    }
    int failure = program < 0 ? errno : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(report[1]);
    if (!failure && read(report[0], &failure, sizeof failure) > 0)
        waitpid(program, NULL, 0);
    close(report[0]);
    if (!failure)
        return true;
    program = 0;
    restore_signals();
    return KJ_FAIL(error, "cannot run %s: %s", arguments[0], strerror(failure));
}

struct kj_exit kj_program_wait(void)
{
    int status = 0;
    (void)KJ_RETRY(waitpid(program, &status, 0));
    program = 0;
    restore_signals();
    return (struct kj_exit){.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                            .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                            .interruption = asked.interruption,
                            .interrupted_ns = asked.interrupted_ns};
}

int kj_exit_like(struct kj_exit exit)
{
    if (!exit.signal)
        return (int)exit.status;
    fflush(NULL);
    /* A core file of ours would replace the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal((int)exit.signal, SIG_DFL);
    raise((int)exit.signal);
    return 128 + (int)exit.signal;
}

char *kj_installed_path(const char *relative)
{
    char *self = kj_own_executable();
    char *path = kj_format("%s/%s", self ? dirname(dirname(self)) : "/usr", relative);
    free(self);
    return path;
}

char *kj_user_path(const char *relative)
{
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (data && *data)
        return kj_format("%s/kerjoule/%s", data, relative);
    return home && *home ? kj_format("%s/.local/share/kerjoule/%s", home, relative) : NULL;
}

void kj_host_name(char *name, unsigned size)
{
    memset(name, 0, size);
    gethostname(name, size - 1);
}
