/* How much memory the host can spare. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Linux grants more than it has and then kills the program, so large users must ask beforehand. */
bool kj_host_has_room(uint64_t size);
