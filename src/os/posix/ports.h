/* What differs between systems about serial ports. */
#pragma once

#include <termios.h>

/* B0 for a rate that the system lacks. */
speed_t kj_port_speed(unsigned baud);

/* What to do about a failure to open one, as the end of a message; or "". */
const char *kj_port_advice(int failure);
