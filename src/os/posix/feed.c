#include "os/feed.h"

#include "os/posix/native.h"
#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void close_handle(int *handle)
{
    if (*handle >= 0)
        close(*handle);
    *handle = -1;
}

static _Noreturn void become_command(const char *command, int streams[3])
{
    setsid();
    /* They are moved out of the way first, in case one already has another's number. */
    for (int i = 0; i < 3; i++)
        streams[i] = fcntl(streams[i], F_DUPFD_CLOEXEC, 3);
    for (int i = 0; i < 3; i++)
        dup2(streams[i], i);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    struct kj_error error = {"cannot run /bin/sh"};
    if (kj_become_invoking_user(&error))
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
    _exit(write(STDERR_FILENO, error.text, strlen(error.text)) < 0 ? 126 : 127);
}

bool kj_feed_open_command(struct kj_feed *feed, const char *command, struct kj_error *error)
{
    /* Requests go by socket, because only a socket can be written without risking SIGPIPE. */
    int in[] = {-1, -1}, out[] = {-1, -1}, err[] = {-1, -1};
    bool connected = kj_socketpair(in) == 0 && kj_pipe(out) == 0 && kj_pipe(err) == 0;
    int theirs[] = {in[1], out[1], err[1]};
    pid_t process = connected ? fork() : -1;
    if (process == 0)
        become_command(command, theirs);
    if (process < 0)
        kj_set_error(error, "cannot run `%s`: %s", command, strerror(errno));
    *feed = (struct kj_feed){out[0], in[0], err[0], process < 0 ? 0 : process};
    for (int i = 0; i < 3; i++)
        close_handle(&theirs[i]);
    if (process < 0)
        kj_feed_close(feed);
    return process > 0;
}

enum kj_feed_event kj_feed_read(struct kj_feed *feed, char *bytes, size_t *size, int64_t until_ns)
{
    size_t capacity = *size;
    *size = 0;
    for (;;) {
        /* A command's last words may come just after its output ends. */
        int64_t limit_ns = feed->data < 0 ? kj_now_ns() + 100 * KJ_MILLISECOND : until_ns;
        struct pollfd watched[] = {{feed->data, POLLIN, 0}, {feed->complaints, POLLIN, 0}};
        int ready = feed->data < 0 && feed->complaints < 0 ? 0 : kj_poll(watched, 2, limit_ns);
        if (ready <= 0)
            return feed->data < 0 ? KJ_FEED_ENDED : KJ_FEED_QUIET;
        int *handle = watched[0].revents ? &feed->data : &feed->complaints;
        ssize_t got = read(*handle, bytes, capacity);
        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            return KJ_FEED_QUIET;
        if (got <= 0) {
            close_handle(handle);
            continue;
        }
        *size = (size_t)got;
        if (handle == &feed->data)
            return KJ_FEED_DATA;
        if (feed->data < 0)
            close_handle(handle);
        return KJ_FEED_COMPLAINT;
    }
}

bool kj_feed_request(const struct kj_feed *feed, char byte)
{
    return send(feed->requests, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
}

/* Leaves the process unreaped, so that its number still names its group. False if the program
 * that we are part of has reaped it. */
static bool await_exit(pid_t process, int64_t patience_ns)
{
    for (int64_t until_ns = kj_now_ns() + patience_ns;;) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)process, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
            return false;
        if (info.si_pid || kj_now_ns() > until_ns)
            return true;
        kj_sleep_until(kj_now_ns() + 2 * KJ_MILLISECOND);
    }
}

void kj_feed_close(struct kj_feed *feed)
{
    close_handle(&feed->requests);
    close_handle(&feed->data);
    static const int signals[] = {SIGTERM, SIGKILL};
    for (int i = 0; feed->process && i < 2; i++)
        if (await_exit(feed->process, 250 * KJ_MILLISECOND))
            kill(-feed->process, signals[i]);
    /* One that took another user's rights cannot be killed, and is not waited for. */
    if (feed->process && await_exit(feed->process, 250 * KJ_MILLISECOND))
        waitpid(feed->process, NULL, WNOHANG);
    close_handle(&feed->complaints);
    feed->process = 0;
}
