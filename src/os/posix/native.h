/* What Linux and macOS do each in their own way. Their folders define these. */
#pragma once

#include "os/os.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/un.h>
#include <time.h>

/* Repeats a system call that a signal interrupted. */
#define KJ_RETRY(call)                                                                             \
    ({                                                                                             \
        __typeof__(call) result_;                                                                  \
        while ((result_ = (call)) == -1 && errno == EINTR)                                         \
            continue;                                                                              \
        result_;                                                                                   \
    })

static inline int64_t kj_read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * KJ_SECOND + now.tv_nsec;
}

static inline struct timespec kj_timespec(int64_t time_ns)
{
    return (struct timespec){.tv_sec = time_ns / KJ_SECOND, .tv_nsec = time_ns % KJ_SECOND};
}

static inline struct timespec kj_time_left(int64_t until_ns)
{
    int64_t left_ns = until_ns - kj_now_ns();
    return kj_timespec(left_ns > 0 ? left_ns : 0);
}

/* system.c: a condition whose waits go by kj_now_ns. The wait is false once the time is up. */
void kj_condition_init(pthread_cond_t *condition);
bool kj_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t until_ns);

/* handles.c: like their namesakes, for local stream sockets. No handle survives exec. */
int kj_socket(void);
int kj_accept(int listener);
int kj_socketpair(int ends[2]);
int kj_pipe(int ends[2]);
/* Watches for input alone. */
int kj_poll(struct pollfd *watched, size_t count, int64_t until_ns);
bool kj_peer_user(int handle, uid_t *user);

/* link_name.c: where a link's address lies. A name is claimed by a listener that is bound to it,
 * and released before any link is closed. */
struct sockaddr_un kj_link_name(const char *address);
void kj_link_name_claim(int listener, const struct sockaddr_un *name);
void kj_link_name_release(int handle);

/* program.c: the real path of this executable, or NULL; release with free. */
char *kj_own_executable(void);
/* Who sent a signal. These are safe in a handler. */
bool kj_sent_by_terminal(int signal, const siginfo_t *origin);
bool kj_sent_by_process(const siginfo_t *origin, pid_t process);
