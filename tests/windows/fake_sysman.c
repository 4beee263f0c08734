/* A ze_loader.dll with one built-in GPU, which its power limit holds at 800 of 1275 MHz. The
 * offsets are those of zes_api.h, so that the product's own structures are put to the test. */
#include <stdint.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define AT(type, offset) (*(type *)(out + (offset)))

static int domains[] = {1, 0}; /* memory, GPU */

int zesInit(uint32_t flags)
{
    return 0;
}

int zesDriverGet(uint32_t *count, void **drivers)
{
    *count = 1;
    *drivers = domains;
    return 0;
}

int zesDeviceGet(void *driver, uint32_t *count, void **devices)
{
    return zesDriverGet(count, devices);
}

int zesDevicePciGetProperties(void *device, char *out)
{
    AT(uint32_t, 24) = 2;
    return AT(int, 0) != 0x2;
}

int zesDeviceEnumFrequencyDomains(void *device, uint32_t *count, void **found)
{
    *count = 2;
    found[0] = &domains[0];
    found[1] = &domains[1];
    return 0;
}

int zesFrequencyGetProperties(const int *domain, char *out)
{
    AT(int, 16) = *domain;
    AT(double, 32) = 300;
    AT(double, 40) = *domain ? 2400 : 1275;
    return AT(int, 0) != 0x9;
}

int zesFrequencyGetRange(const int *domain, char *out)
{
    AT(double, 0) = 300;
    AT(double, 8) = 1275;
    return 0;
}

int zesFrequencyGetState(const int *domain, char *out)
{
    AT(double, 16) = AT(double, 32) = AT(double, 40) = -1;
    AT(double, 24) = 1275;
    AT(double, 48) = *domain ? 2400 : 800;
    AT(uint32_t, 56) = 0x1;
    return AT(int, 0) != 0x1b;
}
