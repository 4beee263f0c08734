/* The fake meter, for ctypes. */
#include "load/meter.h"

__attribute__((visibility("default"))) void draw(double watts)
{
    fake_meter_add(watts);
}
