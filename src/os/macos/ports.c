#include "os/posix/ports.h"

#include <errno.h>

/* A speed is its own number here, and the port's driver refuses those that it lacks. */
speed_t kj_port_speed(unsigned baud)
{
    return baud;
}

const char *kj_port_advice(int failure)
{
    return failure == ENOENT ? "; plug the meter in, and look for /dev/cu.*" : "";
}
