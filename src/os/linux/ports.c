#include "os/posix/ports.h"

#include "os/memory.h"

#include <errno.h>

static const struct {
    unsigned baud;
    speed_t code;
} speeds[] = {{1200, B1200},       {2400, B2400},      {4800, B4800},     {9600, B9600},
              {19200, B19200},     {38400, B38400},    {57600, B57600},   {115200, B115200},
              {230400, B230400},   {460800, B460800},  {500000, B500000}, {921600, B921600},
              {1000000, B1000000}, {2000000, B2000000}};

speed_t kj_port_speed(unsigned baud)
{
    for (size_t i = 0; i < KJ_COUNT(speeds); i++)
        if (speeds[i].baud == baud)
            return speeds[i].code;
    return B0;
}

const char *kj_port_advice(int failure)
{
    if (failure == EACCES)
        return "; join the group that owns it, usually dialout, and log in again";
    return failure == ENOENT ? "; plug the meter in, and look in /dev/serial/by-id" : "";
}
