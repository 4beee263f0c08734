#include "os/feed.h"
#include "os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static const struct {
    unsigned baud;
    speed_t code;
} speeds[] = {{1200, B1200},       {2400, B2400},      {4800, B4800},     {9600, B9600},
              {19200, B19200},     {38400, B38400},    {57600, B57600},   {115200, B115200},
              {230400, B230400},   {460800, B460800},  {500000, B500000}, {921600, B921600},
              {1000000, B1000000}, {2000000, B2000000}};

bool kj_is_port(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode);
    return strncmp(path, "/dev/", strlen("/dev/")) == 0;
}

static bool make_raw(int handle, speed_t speed)
{
    struct termios settings;
    if (tcgetattr(handle, &settings) != 0)
        return errno == ENOTTY;
    cfmakeraw(&settings);
    settings.c_cflag = (settings.c_cflag | CLOCAL | CREAD) & ~(tcflag_t)(CSTOPB | CRTSCTS);
    return cfsetspeed(&settings, speed) == 0 && tcsetattr(handle, TCSANOW, &settings) == 0 &&
           tcflush(handle, TCIFLUSH) == 0;
}

static const char *advice_on(int failure)
{
    if (failure == EACCES)
        return "; join the group that owns it, usually dialout, and log in again";
    return failure == ENOENT ? "; plug the meter in, and look in /dev/serial/by-id" : "";
}

bool kj_feed_open_port(struct kj_feed *feed, const char *path, unsigned baud,
                       struct kj_error *error)
{
    *feed = KJ_CLOSED_FEED;
    size_t at = 0;
    while (at < KJ_COUNT(speeds) && speeds[at].baud != baud)
        at++;
    if (at == KJ_COUNT(speeds))
        return KJ_FAIL(error, "%u is not a standard baud rate, such as 9600 or 115200", baud);
    feed->data = open(path, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (feed->data < 0)
        return KJ_FAIL(error, "cannot open %s: %s%s", path, strerror(errno), advice_on(errno));
    if (flock(feed->data, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        kj_set_error(error, "another program is reading %s; close it", path);
    else if (!make_raw(feed->data, speeds[at].code))
        kj_set_error(error, "cannot set %s to %u baud: %s", path, baud, strerror(errno));
    else
        return true;
    kj_feed_close(feed);
    return false;
}
