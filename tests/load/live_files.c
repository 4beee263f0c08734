/* Preloaded, this brings a fake sysfs tree to life. In a file that starts with "@", each of these
 * is replaced at every read by a whole number, from the fake meter and a constant idle power:
 *
 *   {energy IDLE_W SCALE RANGE}     joules times SCALE, modulo RANGE unless that is 0
 *   {power IDLE_W SCALE WINDOW_S}   watts times SCALE, averaged over the window
 *   {lagged IDLE_W SCALE LAG_S}     watts times SCALE, through a first-order filter
 *
 * A fourth number multiplies the meter's part; 0 leaves the idle power alone. */
#include "load/meter.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static double decay(double lags)
{
    return exp(-lags);
}

static double value_of(const char *token)
{
    double numbers[] = {0, 1, 0, 1};
    char *at = strchr(token, ' ');
    for (size_t i = 0; at && *at == ' ' && i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = strtod(at, &at);
    double idle_w = numbers[0], scale = numbers[1], part = numbers[3];
    if (strncmp(token, "{power", strlen("{power")) == 0)
        return (idle_w + part * fake_meter_watts(numbers[2])) * scale;
    if (strncmp(token, "{lagged", strlen("{lagged")) == 0)
        return (idle_w + part * fake_meter_filtered_watts(decay, numbers[2])) * scale;
    double raw = (part * fake_meter_joules(0) + idle_w * fake_meter_now_s()) * scale;
    return numbers[2] > 0 ? fmod(raw, numbers[2]) : raw;
}

/* The product is built with 64-bit offsets, so this is the pread that it calls. */
__attribute__((visibility("default"))) ssize_t pread(int handle, void *into, size_t size,
                                                     off_t offset)
{
    char pattern[1024] = "", text[2048];
    if (offset || syscall(SYS_pread64, handle, pattern, sizeof pattern - 1, 0L) < 2 ||
        *pattern != '@')
        return syscall(SYS_pread64, handle, into, size, offset);
    size_t length = 0;
    for (const char *at = pattern + 1; *at; at++) {
        if (*at != '{') {
            text[length++] = *at;
            continue;
        }
        length +=
            (size_t)snprintf(text + length, sizeof text - length, "%.0f", floor(value_of(at)));
        at += strcspn(at, "}");
    }
    length = length < size ? length : size;
    memcpy(into, text, length);
    return (ssize_t)length;
}
