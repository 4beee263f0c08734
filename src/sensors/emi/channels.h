/* What the devices of Windows' Energy Meter Interface say, as laid out in emi.h. */
#pragma once

#include "sensors/backend.h"

/* EMI_CHANNEL_MEASUREMENT_DATA */
struct kj_emi_measurement {
    uint64_t picowatt_hours;
    uint64_t time; /* in 100 ns, on the meter's own clock */
};

struct kj_emi_channel {
    char name[KJ_NAME_SIZE / 2];
    bool known_unit;
};

/* Decodes EMI_METADATA_V1 or V2, and gives the number of channels: 0 if it is malformed, or if
 * there are more than `capacity`. */
size_t kj_emi_parse(unsigned version, const uint8_t *metadata, size_t size,
                    struct kj_emi_channel *channels, size_t capacity);

/* False for a channel that is not worth reading. */
bool kj_emi_describe(const struct kj_emi_channel *channel, struct kj_sensor_info *info);

/* Whether a count that was read between two of another channel's comes from the same counter. */
bool kj_emi_is_same_counter(uint64_t before, uint64_t count, uint64_t after);
