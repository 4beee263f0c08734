#include "os/feed.h"
#include "os/posix/ports.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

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

bool kj_feed_open_port(struct kj_feed *feed, const char *path, unsigned baud,
                       struct kj_error *error)
{
    *feed = KJ_CLOSED_FEED;
    speed_t speed = kj_port_speed(baud);
    if (!speed)
        return KJ_FAIL(error, "%u is not a standard baud rate, such as 9600 or 115200", baud);
    feed->data = open(path, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (feed->data < 0)
        return KJ_FAIL(error, "cannot open %s: %s%s", path, strerror(errno), kj_port_advice(errno));
    if (flock(feed->data, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        kj_set_error(error, "another program is reading %s; close it", path);
    else if (!make_raw(feed->data, speed))
        kj_set_error(error, "cannot set %s to %u baud: %s", path, baud, strerror(errno));
    else
        return true;
    kj_feed_close(feed);
    return false;
}
