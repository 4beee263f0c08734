#include "os/posix/native.h"

#include <stdio.h>
#include <sys/socket.h>

/* The leading zero byte keeps the name out of the file system, so there is nothing to tidy. */
struct sockaddr_un kj_link_name(const char *address)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "%s", address);
    return name;
}

void kj_link_name_claim(int listener, const struct sockaddr_un *name)
{
    (void)listener, (void)name;
}

void kj_link_name_release(int handle)
{
    (void)handle;
}
