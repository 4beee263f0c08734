/* For the fake OpenCL driver: Windows' timers have no slack to set. */
#pragma once

#define prctl(...) ((void)0)
